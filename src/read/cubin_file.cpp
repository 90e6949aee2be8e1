#include "read/cubin_file.h"

#include <llvm/Object/ELF.h>
#include <llvm/Support/Alignment.h>

#include <algorithm>

#include "support/llvm_error.h"

namespace kernfit {
namespace {

using Elf = llvm::object::ELF64LEFile;

constexpr uint64_t second_copy_flag = 0x10000000;

}  // namespace

bool CubinFile::is_cubin(Bytes start) {
  return start.size() >= 20 && start.starts_with("\177ELF") &&
         value_at<uint16_t>(start, 18, "the ELF header") == llvm::ELF::EM_CUDA;
}

bool CubinFile::is_relocatable(Bytes start) {
  return value_at<uint16_t>(start, 16, "the ELF header") == llvm::ELF::ET_REL;
}

CubinFile::CubinFile(Bytes image) : image_(image) {
  if (!is_cubin(image)) fail("it is not a cubin: its header is not that of a CUDA ELF file");
  if (image[llvm::ELF::EI_CLASS] != llvm::ELF::ELFCLASS64) fail("32-bit cubins are not supported");
  if (abi() != 7 && abi() != 8) fail("cubin ABI version {} is not supported, only 7 and 8", abi());
  // Members of an `ar` archive are only 2-aligned, and LLVM reads ELF structures in place.
  if (!llvm::isAddrAligned(llvm::Align(8), image.data())) {
    aligned_copy_.resize(image.size() / 8 + 1);
    std::memcpy(aligned_copy_.data(), image.data(), image.size());
    image_ = {reinterpret_cast<const char*>(aligned_copy_.data()), image.size()};
  }
  read_tables();
}

void CubinFile::read_tables() {
  const Elf elf = unwrap(Elf::create(image_));
  const auto& header = elf.getHeader();
  slice(image_, header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize, "the section table");
  slice(image_, header.e_phoff, uint64_t{header.e_phnum} * header.e_phentsize, "the program header table");
  const auto headers = unwrap(elf.sections());
  if (headers.empty()) fail("it has no section table");
  const auto contents = [&](const Elf::Elf_Shdr& section, const char* what) {
    return slice(image_, section.sh_offset, section.sh_size, what);
  };
  const uint32_t names_index =
      header.e_shstrndx == llvm::ELF::SHN_XINDEX ? uint32_t{headers[0].sh_link} : uint32_t{header.e_shstrndx};
  const Bytes section_names = contents(*unwrap(elf.getSection(names_index)), "the table of section names");

  const Elf::Elf_Shdr* symbol_table = nullptr;
  Bytes large_indexes;
  sections_.reserve(headers.size());
  for (const auto& section : headers) {
    Section& added = sections_.emplace_back();
    if ((section.sh_flags & second_copy_flag) != 0) continue;
    added = {string_at(section_names, section.sh_name, "a section name"),
             section.sh_type,
             section.sh_info,
             section.sh_flags,
             section.sh_offset,
             section.sh_size};
    if (added.type == llvm::ELF::SHT_SYMTAB) symbol_table = &section;
    if (added.type == llvm::ELF::SHT_SYMTAB_SHNDX) large_indexes = data(added);
    if (added.type == llvm::ELF::SHT_REL || added.type == llvm::ELF::SHT_RELA) {
      relocation_sections_.emplace_back(added.info, sections_.size() - 1);
    }
  }
  std::ranges::sort(relocation_sections_);
  if (symbol_table == nullptr) fail("it has no symbol table");

  const Bytes symbol_names = data(".strtab");
  const auto symbols = unwrap(elf.symbols(symbol_table));
  symbols_.reserve(symbols.size());
  for (const auto& symbol : symbols) {
    uint32_t index = symbol.st_shndx;
    if (index == llvm::ELF::SHN_XINDEX)
      index = value_at<uint32_t>(large_indexes, symbols_.size() * 4, "a section index");
    const bool named = symbol.getType() != llvm::ELF::STT_SECTION;
    symbols_.push_back({named ? string_at(symbol_names, symbol.st_name, "a symbol name") : "",
                        symbol.st_value, symbol.st_size, index, symbol.getType(), symbol.getBinding(),
                        symbol.st_other});
  }
}

const Section& CubinFile::section(uint64_t index) const {
  if (index >= sections_.size()) fail("section {} is named, but there are only {}", index, sections_.size());
  return sections_[index];
}

const Symbol& CubinFile::symbol(uint64_t index) const {
  if (index >= symbols_.size()) fail("symbol {} is named, but there are only {}", index, symbols_.size());
  return symbols_[index];
}

const Section* CubinFile::find(std::string_view name) const {
  const auto found = std::ranges::find(sections_, name, &Section::name);
  return found == sections_.end() ? nullptr : &*found;
}

Bytes CubinFile::data(const Section& section) const {
  return at_place([&] { return section.name; },
                  [&] { return slice(image_, section.offset, section.size, "the section"); });
}

Bytes CubinFile::data(std::string_view name) const {
  const Section* found = find(name);
  return found == nullptr ? Bytes() : data(*found);
}

std::vector<Relocation> CubinFile::relocations(const Section& target) const {
  std::vector<Relocation> all;
  const auto index = static_cast<uint32_t>(&target - sections_.data());
  for (const auto& [unused, own] :
       std::ranges::equal_range(relocation_sections_, index, {}, &std::pair<uint32_t, uint32_t>::first)) {
    const bool in_place = sections_[own].type == llvm::ELF::SHT_REL;
    for (Cursor records(data(sections_[own]), "a relocation"); !records.done();) {
      const auto offset = records.read<uint64_t>();
      const auto type = records.read<uint32_t>();
      const auto symbol = records.read<uint32_t>();
      all.push_back({offset, symbol, type, in_place ? 0 : records.read<int64_t>(), in_place});
    }
  }
  std::ranges::stable_sort(all, {}, &Relocation::offset);
  return all;
}

CodeAddress CubinFile::address_at(const Section& target, std::span<const Relocation> relocations,
                                  uint64_t offset) const {
  const auto found = std::ranges::lower_bound(relocations, offset, {}, &Relocation::offset);
  if (found == relocations.end() || found->offset != offset) return {};
  const Symbol& base = symbol(found->symbol);
  const uint64_t addend = found->addend_in_place
                              ? value_at<uint64_t>(data(target), offset, "a relocated address")
                              : static_cast<uint64_t>(found->addend);
  return {base.section, base.value + addend};
}

}  // namespace kernfit

// The probe has no LLVM, and so cannot use read/.
#include "probe/cubin_symbols.h"

#include <elf.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace kernfit::probe {
namespace {

constexpr uint8_t kernel_flag = 0x10;

// Zeros where it lies outside.
template <class T>
T record_at(std::string_view bytes, uint64_t offset) {
  T value{};
  if (offset <= bytes.size() && sizeof value <= bytes.size() - offset)
    std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

std::string_view text_at(std::string_view bytes, uint64_t offset) {
  bytes.remove_prefix(std::min<uint64_t>(offset, bytes.size()));
  return bytes.substr(0, bytes.find('\0'));
}

// These never change, and another build may give the same name to other content.
bool is_compilers_own(std::string_view name) {
  constexpr std::array prefixes{"$", "__const", "__unnamed", "__cudart_", "__T", "_ZTV"};
  return std::ranges::any_of(prefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

CubinSymbols symbols_of(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG)) return {};
  const auto header = record_at<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](size_t index) {
    return record_at<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto name_of = [&](size_t index) {
    return text_at(cubin, section(header.e_shstrndx).sh_offset + section(index).sh_name);
  };
  Elf64_Shdr table{};
  uint64_t names = 0;
  for (size_t i = 0; i < header.e_shnum; ++i) {
    if (section(i).sh_type == SHT_SYMTAB && table.sh_size == 0) table = section(i);
    if (name_of(i) == ".strtab") names = section(i).sh_offset;
  }
  CubinSymbols symbols;
  for (uint64_t at = 0; at < std::min<uint64_t>(table.sh_size, cubin.size()); at += sizeof(Elf64_Sym)) {
    const auto symbol = record_at<Elf64_Sym>(cubin, table.sh_offset + at);
    const std::string_view name = text_at(cubin, names + symbol.st_name);
    const std::string_view home = name_of(symbol.st_shndx);
    const int type = ELF64_ST_TYPE(symbol.st_info);
    if (type == STT_FUNC && (symbol.st_other & kernel_flag) != 0) symbols.kernels.emplace_back(name);
    if (type != STT_SECTION && symbol.st_size != 0 && !is_compilers_own(name) &&
        (home.starts_with(".nv.global") || home == ".nv.constant3"))
      symbols.variables.emplace_back(name);
  }
  return symbols;
}

}  // namespace kernfit::probe

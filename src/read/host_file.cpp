#include "read/host_file.h"

#include <llvm/BinaryFormat/Magic.h>
#include <llvm/Object/Archive.h>
#include <llvm/Object/ObjectFile.h>

#include "support/llvm_error.h"

namespace kernfit {
namespace {

using llvm::file_magic;
using llvm::object::ObjectFile;

bool is_elf(Bytes start) { return start.starts_with("\177ELF"); }

std::unique_ptr<ObjectFile> open_object(Bytes file) {
  const llvm::MemoryBufferRef buffer(file, "");
  if (!is_elf(file)) return unwrap(ObjectFile::createObjectFile(buffer));
  return unwrap(ObjectFile::createELFObjectFile(buffer));
}

// PE files cut section names to 8 characters.
SectionRole role_of(llvm::StringRef name) {
  if (name.starts_with(".gnu.lto_.symtab")) return SectionRole::lto_symbols;
  if (name == ".llvm.offloading") return SectionRole::offloading;
  if (name == ".nv_fatbin" || name == ".nv_fatb") return SectionRole::fatbins;
  return name == "__nv_relfatbin" || name == "__nv_rel" ? SectionRole::relocatable_fatbins
                                                        : SectionRole::data;
}

bool can_hold_fatbins(const llvm::object::SectionRef& section, llvm::StringRef name) {
  for (const char* table : {".debug", ".eh_frame", ".gcc_except_table", ".pdata", ".reloc"}) {
    if (name.starts_with(table)) return false;
  }
  return section.isData() && !section.isText();
}

}  // namespace

bool is_host_object(Bytes start) {
  const file_magic magic = llvm::identify_magic(start);
  // COFF has no magic number, only a machine type: take x86-64, Arm64 and the large-object form.
  const bool coff =
      magic == file_magic::coff_object && (start.starts_with("\x64\x86") || start.starts_with("\x64\xaa") ||
                                           start.starts_with(Bytes("\0\0\xff\xff", 4)));
  const bool cut_pe = start.starts_with(Bytes("MZ\x90\0", 4));
  return is_elf(start) || coff || cut_pe || magic == file_magic::pecoff_executable;
}

bool is_static_library(Bytes start) { return llvm::identify_magic(start) == file_magic::archive; }

bool is_host_intermediate(Bytes start) {
  const file_magic magic = llvm::identify_magic(start);
  return magic == file_magic::coff_cl_gl_object || magic == file_magic::bitcode;
}

std::vector<HostSection> read_host_sections(Bytes file) {
  const auto object = open_object(file);
  if (object->sections().empty()) return {{"the file", SectionRole::data, file}};
  std::vector<HostSection> sections;
  for (const llvm::object::SectionRef& section : object->sections()) {
    const llvm::StringRef name = unwrap(section.getName());
    if (section.isVirtual() || (role_of(name) == SectionRole::data && !can_hold_fatbins(section, name)))
      continue;
    const Bytes data =
        at_place([&] { return "section " + name.str(); }, [&] { return unwrap(section.getContents()); });
    sections.push_back({"section " + name.str(), role_of(name), data});
  }
  return sections;
}

std::vector<ArchiveMember> read_library_members(Bytes file) {
  const auto archive = unwrap(llvm::object::Archive::create({file, ""}));
  std::vector<llvm::object::Archive::Child> children;
  llvm::Error error = llvm::Error::success();
  for (const auto& child : archive->children(error)) children.push_back(child);
  check(std::move(error));
  std::vector<ArchiveMember> members;
  for (const auto& child : children) {
    const Bytes data = archive->isThin() ? Bytes() : Bytes(unwrap(child.getBuffer()));
    if (!data.empty()) slice(file, static_cast<uint64_t>(data.data() - file.data()), data.size(), "a member");
    members.push_back({unwrap(child.getName()).str(), data, archive->isThin()});
  }
  return members;
}

}  // namespace kernfit

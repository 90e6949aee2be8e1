#include "read/offload.h"

#include <llvm/Object/OffloadBinary.h>

#include <algorithm>

#include "read/cubin_file.h"

namespace kernfit {
namespace {

// Only its layouts are used, as OffloadBinary::create does not check the offsets of strings and images.
using llvm::object::OffloadBinary;

std::string_view property(Bytes binary, const OffloadBinary::Entry& entry, std::string_view key) {
  Cursor strings(binary.substr(std::min<uint64_t>(entry.StringOffset, binary.size())),
                 "a list of properties");
  for (uint64_t i = 0; i < entry.NumStrings; ++i) {
    const auto pair = strings.read<OffloadBinary::StringEntry>();
    if (string_at(binary, pair.KeyOffset, "a property") == key)
      return string_at(binary, pair.ValueOffset, "a property");
  }
  return {};
}

void add_entries(Bytes binary, uint64_t entry_offset, std::vector<FatbinEntry>& entries) {
  const auto entry = value_at<OffloadBinary::Entry>(binary, entry_offset, "an offloading entry");
  if (!property(binary, entry, "triple").starts_with("nvptx")) return;
  const Bytes image = slice(binary, entry.ImageOffset, entry.ImageSize, "an offloading image");
  CodeKind kind = CodeKind::other;
  if (CubinFile::is_cubin(image)) kind = CodeKind::cubin;
  if (entry.TheImageKind == llvm::object::IMG_PTX) kind = CodeKind::ptx;
  if (entry.TheImageKind == llvm::object::IMG_Bitcode) kind = CodeKind::lto_ir;
  entries.push_back({.kind = kind,
                     .arch = Arch::parse(property(binary, entry, "arch")).value_or(Arch()),
                     .payload = image,
                     .size = image.size()});
}

}  // namespace

std::vector<FatbinEntry> read_offload_entries(Bytes section) {
  std::vector<FatbinEntry> entries;
  for (size_t at = 0; (at = section.find_first_not_of('\0', at)) != Bytes::npos;) {
    const auto header = value_at<OffloadBinary::Header>(section, at, "an offloading header");
    if (!std::ranges::equal(header.Magic, OffloadBinary::Header().Magic) || header.Size < sizeof header)
      fail("there is no offloading header at offset {:#x}", at);
    if (header.Version != OffloadBinary::Version)
      fail("its offloading format {} is newer than this kernfit. Give the linked program", header.Version);
    add_entries(slice(section, at, header.Size, "an offloading binary"), header.EntryOffset, entries);
    at += header.Size;
  }
  return entries;
}

}  // namespace kernfit

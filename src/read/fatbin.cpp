#include "read/fatbin.h"

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

// The magic number, version 1 and a header size of 16.
constexpr Bytes signature("\x50\xed\x55\xba\x01\x00\x10\x00", 8);
constexpr uint64_t container_header_size = 16;

struct EntryHeader {
  uint16_t kind;
  uint16_t version;
  uint32_t header_size;
  uint64_t payload_size;
  uint32_t compressed_size;
  uint32_t options_offset;
  uint32_t code_version;
  uint32_t sm;
  uint64_t source_name;
  uint64_t flags;
  uint64_t obfuscation;
  uint64_t decompressed_size;
};
static_assert(sizeof(EntryHeader) == 64);

enum EntryFlag : uint64_t {
  lz4_flag = 0x2000,
  zstd_flag = 0x8000,
  obfuscated_flag = 0x10000,
  suffix_a_flag = 0x100000,
  suffix_f_flag = 0x200000,
};

CodeKind kind_of(const EntryHeader& header) {
  if (header.kind == 8) return CodeKind::lto_ir;
  if ((header.flags & obfuscated_flag) != 0) return CodeKind::other;
  if (header.kind == 1) return CodeKind::ptx;
  return header.kind == 2 ? CodeKind::cubin : CodeKind::other;
}

FatbinEntry entry_of(const EntryHeader& header, Bytes whole) {
  FatbinEntry entry{.kind = kind_of(header),
                    .arch = {static_cast<int>(header.sm & 0xfff)},
                    .payload = whole.substr(header.header_size),
                    .size = header.payload_size};
  if ((header.flags & suffix_a_flag) != 0) entry.arch.suffix = 'a';
  if ((header.flags & suffix_f_flag) != 0) entry.arch.suffix = 'f';
  if ((header.flags & (lz4_flag | zstd_flag)) != 0 && header.compressed_size != 0) {
    entry.compression = (header.flags & zstd_flag) != 0 ? Compression::zstd : Compression::lz4;
    entry.payload = slice(entry.payload, 0, header.compressed_size, "a compressed fatbin entry");
    entry.size = header.decompressed_size;
  }
  if (entry.kind == CodeKind::ptx && header.options_offset != 0) {
    const char* what = "a fatbin entry's options";
    entry.options = slice(whole, value_at<uint32_t>(whole, header.options_offset, what),
                          value_at<uint32_t>(whole, header.options_offset + 4ULL, what), what);
  }
  return entry;
}

// Programs that write fatbins hold the signature as a constant, with no entry after it.
bool opens_container(Bytes data) {
  if (data.size() < container_header_size + sizeof(EntryHeader)) return false;
  const auto header = value_at<EntryHeader>(data, container_header_size, "a fatbin entry");
  return header.version == 0x0101 && header.header_size >= sizeof(EntryHeader) &&
         header.header_size <= value_at<uint64_t>(data, 8, "a fatbin header");
}

Bytes container_at(Bytes section, uint64_t offset) {
  const auto size = value_at<uint64_t>(section, offset + 8, "a fatbin header");
  slice(section, offset + container_header_size, size, "a fatbin");
  return section.substr(offset, container_header_size + size);
}

}  // namespace

bool is_fatbin(Bytes start) { return start.starts_with(signature.substr(0, 4)); }

std::vector<Bytes> split_containers(Bytes section, const Passed& passed) {
  std::vector<Bytes> containers;
  for (size_t at = 0; (at = section.find_first_not_of('\0', at)) != Bytes::npos;
       at += containers.back().size()) {
    if (slice(section, at, signature.size(), "a fatbin header") != signature) {
      fail("the bytes at offset {:#x} are not a fatbin header", at);
    }
    passed(containers.emplace_back(container_at(section, at)));
  }
  return containers;
}

std::vector<Bytes> search_containers(Bytes section, const Passed& passed) {
  constexpr size_t stretch = 1 << 20;
  std::vector<Bytes> containers;
  for (size_t at = 0; at < section.size();) {
    const size_t until = std::min(section.size(), at + stretch);
    const size_t found = find_text(section.substr(at, stretch + signature.size() - 1), signature);
    size_t next = found == Bytes::npos ? until : at + found + 1;
    if (found != Bytes::npos && opens_container(section.substr(at + found))) {
      next = at + found + containers.emplace_back(container_at(section, at + found)).size();
    }
    passed(section.substr(at, next - at));
    at = next;
  }
  return containers;
}

std::vector<FatbinEntry> read_entries(Bytes container, const Passed& passed) {
  std::vector<FatbinEntry> entries;
  for (uint64_t at = container_header_size; at < container.size();) {
    const auto header = value_at<EntryHeader>(container, at, "a fatbin entry's header");
    if (header.header_size < sizeof header) fail("the fatbin entry at offset {:#x} has a damaged header", at);
    slice(container, at + header.header_size, header.payload_size, "a fatbin entry");
    const Bytes whole = container.substr(at, header.header_size + header.payload_size);
    entries.push_back(entry_of(header, whole));
    passed(whole);
    at += whole.size();
  }
  return entries;
}

}  // namespace kernfit

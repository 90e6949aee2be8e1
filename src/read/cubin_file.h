#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "support/bytes.h"

namespace kernfit {

struct Section {
  std::string_view name;
  uint32_t type = 0;
  uint32_t info = 0;
  uint64_t flags = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

struct Symbol {
  std::string_view name;
  uint64_t value = 0;
  uint64_t size = 0;
  uint32_t section = 0;  // 0 where it is undefined.
  uint8_t type = 0;
  uint8_t binding = 0;
  uint8_t other = 0;

  bool is_function() const { return type == 2; }
  bool is_kernel() const { return is_function() && (other & 0x10) != 0; }
  bool is_shared_variable() const { return type == 13 && (other & 0xe0) == 0x40; }
};

struct Relocation {
  uint64_t offset = 0;
  uint32_t symbol = 0;
  uint32_t type = 0;
  int64_t addend = 0;
  bool addend_in_place = false;
};

// A place in the code: an offset into one of the `.text.*` sections.
struct CodeAddress {
  uint32_t section = 0;
  uint64_t offset = 0;

  auto operator<=>(const CodeAddress&) const = default;
};

// A checked view of a cubin's ELF structure. Sections are found by name and the symbol table by
// type, since nvlink 12.1 writes wrong links between them.
class CubinFile {
 public:
  explicit CubinFile(Bytes image);

  static bool is_cubin(Bytes start);
  static bool is_relocatable(Bytes start);

  Bytes image() const { return image_; }
  bool relocatable() const { return is_relocatable(image_); }
  int abi() const { return value_at<uint8_t>(image_, 8, "the ELF header"); }
  uint32_t version() const { return value_at<uint32_t>(image_, 20, "the ELF header"); }
  uint32_t flags() const { return value_at<uint32_t>(image_, 48, "the ELF header"); }

  // The second copy of the code that sm_100 and later carry is left blank.
  std::span<const Section> sections() const { return sections_; }
  std::span<const Symbol> symbols() const { return symbols_; }
  const Section& section(uint64_t index) const;
  const Symbol& symbol(uint64_t index) const;
  const Section* find(std::string_view name) const;
  Bytes data(const Section& section) const;
  // Empty where there is no such section.
  Bytes data(std::string_view name) const;

  // Ordered by offset.
  std::vector<Relocation> relocations(const Section& target) const;
  // Where the relocated 8-byte field at `offset` of `target` points. Section 0 if it is not relocated.
  CodeAddress address_at(const Section& target, std::span<const Relocation> relocations,
                         uint64_t offset) const;

 private:
  void read_tables();

  Bytes image_;
  std::vector<uint64_t> aligned_copy_;
  std::vector<Section> sections_;
  std::vector<Symbol> symbols_;
  std::vector<std::pair<uint32_t, uint32_t>> relocation_sections_;  // Target, then the section itself.
};

}  // namespace kernfit

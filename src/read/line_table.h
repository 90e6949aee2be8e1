#pragma once

#include <deque>
#include <map>

#include "model/function_detail.h"
#include "read/cubin_file.h"

namespace kernfit {

// A cubin's `.debug_line` or `.nv_debug_line_sass`. LLVM skips the vendor opcode that records inlining.
class LineTable {
 public:
  LineTable(const CubinFile& file, std::string_view section_name);

  std::optional<SourceLine> line_at(CodeAddress address) const;
  LineChain chain_at(CodeAddress address) const;
  // One line of each function that is inlined between two offsets of a section.
  std::vector<SourceLine> inlined_in(uint32_t section, uint64_t begin, uint64_t end) const;

  struct Entry {
    uint64_t offset = 0;
    SourceLine place;
    size_t caller = 0;  // Counts the sequence's entries from 1; 0 where it is not inlined.
  };
  using Sequence = std::vector<Entry>;  // The last entry only marks its end.
  using Entries = std::map<uint32_t, std::vector<Sequence>>;

 private:
  // The start of a sequence, whose last entry describes the instruction.
  std::span<const Entry> entries_up_to(CodeAddress address) const;

  std::deque<std::string> paths_;
  Entries entries_;
};

}  // namespace kernfit

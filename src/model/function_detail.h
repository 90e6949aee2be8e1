// What a function's machine code and debug sections say, beyond its figures.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "support/name.h"

namespace kernfit {

struct SourceLine {
  std::string_view file;  // Owned by the reader of the cubin.
  int line = 0;
  Name inlined;  // The inlined function that holds the line. Empty in the function's own body.

  bool operator==(const SourceLine&) const = default;
};
// A line, and then the calls through which it was inlined. Empty without line information.
using LineChain = std::vector<SourceLine>;

struct ChainHash {
  size_t operator()(const LineChain& chain) const {
    size_t hash = 0;
    for (const SourceLine& place : chain)
      hash = (hash * 8191 + static_cast<size_t>(place.line)) * 31 + place.inlined.hash();
    return hash;
  }
};

enum class AccessKind : uint8_t { data, spill, saved_register, argument, library, unmarked };

struct LocalAccess {
  uint64_t offset = 0;  // Of the instruction in its section.
  bool is_store = false;
  int64_t bytes = 0;
  std::optional<int64_t> frame_offset;  // Where it is fixed at compile time.
  AccessKind kind = AccessKind::data;
  LineChain chain;
};

// An instruction after which control may go elsewhere than to the next.
struct Jump {
  uint64_t offset = 0;
  uint64_t next = 0;
  std::optional<uint64_t> target;  // None for an exit or a return.
  bool conditional = false;
};

// What the PTX does with a slot. Where several apply, the last listed is the one to report.
enum class SlotUse : uint8_t { fixed_offsets, printf_buffer, address_stored, passed, indexed, math_library };

// A use that keeps a slot out of registers.
struct SlotCause {
  SlotUse use = SlotUse::fixed_offsets;
  Name callee;  // That is given its address. Empty for a call through a pointer.
  bool is_load = false;
  LineChain chain;
  int instructions = 0;
};

// The room of one local variable, or of several whose lives do not overlap.
struct Slot {
  int64_t bytes = 0;        // With any padding after it.
  int64_t least_bytes = 0;  // That the variable can have.
  SlotUse use = SlotUse::fixed_offsets;
  bool copies_parameter = false;
  bool holds_constants = true;  // Nothing else is stored in it.
  std::vector<SlotCause> causes;
  std::vector<LineChain> uses;          // Every load, store and call.
  std::vector<LineChain> library_uses;  // Those that are part of a sine, cosine or tangent.
};

// A variable that a -G build keeps in memory.
struct Variable {
  std::string name;
  int64_t bytes = 0;
  int64_t offset = 0;  // In that build's frame.
  std::string file;
  int line = 0;
  Name function;  // That declares it. Both names are stable between builds.
  Name holder;    // Whose frame holds it in that build.
  bool is_parameter = false;
  bool is_structure = false;
};

struct FunctionDetail {
  bool decoded = false;
  uint64_t begin = 0;
  uint64_t end = 0;
  std::vector<LocalAccess> accesses;
  std::optional<std::vector<Jump>> jumps;  // None where a jump's target is computed at run time.
  std::optional<std::vector<Slot>> slots;  // None where the cubin lacks the function's PTX.
  bool spills_known = false;  // Marked by ptxas, or found to add up to the figures that it printed.
  std::optional<SourceLine> first_line;
  std::vector<Name> inlined;
  std::vector<SourceLine> inlined_lines;  // One line of each inlined function.
  bool in_vtable = false;
  std::string_view unit;  // Differs between the units of a link; empty where it is not known.
};

template <class T>
void add_once(std::vector<T>& items, const T& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

}  // namespace kernfit

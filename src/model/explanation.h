#pragma once

#include "model/function_detail.h"
#include "model/report.h"

namespace kernfit {

enum class PartKind : uint8_t { variable, spill, saved_registers, arguments, library, other };

constexpr std::string_view to_text(PartKind kind) {
  return std::array{
      "variable", "spill", "saved_registers", "arguments", "library", "other"}[static_cast<size_t>(kind)];
}
constexpr std::string_view to_text(AccessKind kind) {
  return std::array{
      "data", "spill", "saved_registers", "arguments", "library", "unknown"}[static_cast<size_t>(kind)];
}

struct StackPart {
  PartKind kind = PartKind::other;
  int64_t bytes = 0;
  Name function;  // That declares the variable, or else whose frame it is.
  std::string reason;
  bool estimated = false;
  Name holder;  // The function that was not inlined.
  std::optional<Variable> variable;
  std::vector<std::string> candidates;  // Where several variables fit.
  std::string remedy;
  LineChain cause;
  std::string cause_text;
  std::vector<Variable> shared_with;  // Other variables that use these bytes at other times.
};

struct CallNode {
  Name name;
  const Function* function = nullptr;  // Null where the input lacks it.
  int depth = 0;
  bool repeated = false;  // Its callees are listed further up.
  std::string why_called;
  std::vector<Name> inlined;
  bool called_despite_forceinline = false;
  std::vector<Name> inlined_despite_noinline;
};

// The local loads and stores of one kind on one line. They count instructions, not executions.
struct Traffic {
  Name function;
  LineChain chain;
  AccessKind kind = AccessKind::data;
  std::optional<int> loop_depth;  // Within its function.
  bool estimated = false;
  int64_t store_bytes = 0;
  int64_t load_bytes = 0;
};

struct RegisterPeak {
  int live = 0;
  Name function;
  LineChain chain;
  std::string text;
};

struct Recursion {
  std::vector<const Function*> cycle;
  std::optional<int64_t> bytes_per_level;
  std::optional<int64_t> levels_that_fit;  // In the default stack limit.
  bool through_pointer = false;            // So the program may never take it.
};

struct OccupancyStep {
  int registers = 0;
  Occupancy occupancy;
};

struct Explanation {
  Row row;
  std::vector<CallNode> calls;
  std::vector<const Function*> register_path;
  std::vector<const Function*> stack_path;
  std::vector<StackPart> stack_parts;
  std::vector<Recursion> recursions;
  std::optional<int64_t> reservation;  // Of device memory for the stack; it takes a named card.
  std::optional<std::vector<Traffic>> traffic;
  std::vector<RegisterPeak>
      peaks;  // In the last function of `register_path`, and the callees embedded in it.
  std::optional<OccupancyStep> next_step;
  std::vector<std::string> notes;
};

}  // namespace kernfit

#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/figure.h"
#include "model/launch.h"
#include "support/name.h"

namespace kernfit {

struct Function;
struct Module;

enum class FunctionKind : uint8_t { unknown, kernel, device };
enum class Binding : uint8_t { local, weak, global };
// Whether a device link or the driver's JIT can still change the figures.
enum class Finality : uint8_t { unknown, not_final, final };
// Why a stack has no upper bound.
enum class Unbounded : uint8_t {
  no,
  recursion,
  dynamic_allocation,
  missing_callee,
  undecoded_calls,
  reported
};

constexpr std::string_view to_text(Unbounded cause) {
  switch (cause) {
    case Unbounded::recursion: return "recursion";
    case Unbounded::dynamic_allocation: return "alloca";
    case Unbounded::missing_callee: return "a callee is missing";
    case Unbounded::undecoded_calls: return "its calls are not known";
    case Unbounded::reported: return "the compiler cannot determine it";
    default: return "";
  }
}

enum class CallKind : uint8_t {
  direct,
  indirect,  // A function that a call through a pointer may reach.
  external,  // Defined outside the code at hand, such as vprintf.
};

constexpr std::string_view to_text(CallKind kind) {
  return std::array{"direct", "indirect", "external"}[static_cast<size_t>(kind)];
}
constexpr std::string_view to_text(FunctionKind kind) {
  return std::array{"", "kernel", "device"}[static_cast<size_t>(kind)];
}

struct Call {
  Name callee;
  CallKind kind = CallKind::direct;
  int index = -1;                    // Of the callee among its module's functions, where it is there.
  const Function* target = nullptr;  // Set by linking.
};

// What the source or the flags declare about launches.
struct Bounds {
  bool known = false;  // Logs omit all of this.
  bool needs_cluster = false;
  bool grid_counts_clusters = false;
  std::optional<int> max_threads;
  std::optional<int> register_cap;
  std::optional<int> max_cluster_blocks;
  std::optional<Dim3> required_block;
  std::optional<Dim3> cluster;
};

struct Function {
  Name name;
  // The kernel that embeds this copy of a callee, in a whole-program build.
  Name within;
  FunctionKind kind = FunctionKind::unknown;
  Binding binding = Binding::global;
  Finality finality = Finality::final;
  Unbounded unbounded = Unbounded::no;
  // The input also holds this function after its link, so it has no row of its own.
  bool superseded = false;

  Figure registers;           // A kernel's count includes its callees.
  Figure compiled_registers;  // What ptxas printed, before any device link.
  Figure frame;
  Figure stack;  // The deepest chain of frames, this one included.
  Figure spill_stores;
  Figure spill_loads;
  Figure static_shared;
  Figure constant;  // Its own banks: parameters, and the compiler's constants.
  Figure parameters;
  Figure barriers;
  Figure code_size;
  Bounds bounds;
  uint64_t code_hash = 0;  // 0 where it was not asked for.
  // Why figures are unknown or not final, as a clause.
  std::string doubt;

  std::vector<Call> calls;
  std::vector<Name> indirect_prototypes;  // Of the calls that it makes through pointers.
  std::vector<int> shared_variables;      // Indexes into its module's; relocatable code only.

  // Set by linking.
  const Module* module = nullptr;
  const Function* register_source = nullptr;  // The callee that sets a kernel's `registers`, if one does.
  const Function* worst_spiller = nullptr;    // Of itself and all that it can call.
  const Function* stack_callee = nullptr;     // The next step on the deepest chain.
  const Function* register_callee = nullptr;  // The next step towards a `register_source`.
  // A kernel's, with those of all that it can call.
  Figure total_spill_stores;
  Figure total_spill_loads;

  bool is_kernel() const { return kind == FunctionKind::kernel; }
  int64_t spill_bytes() const { return spill_stores.value + spill_loads.value; }
  bool spills() const { return spill_bytes() > 0; }
  // nvlink refuses a callee that needs more registers than the kernel may have.
  bool breaks_register_cap() const {
    return register_source != nullptr && bounds.register_cap && registers.proven() &&
           registers.value > *bounds.register_cap;
  }
  // Nothing where the input does not say.
  std::optional<bool> stack_bounded() const {
    if (unbounded != Unbounded::no || stack.certainty == Certainty::lower_bound) return false;
    return stack.known() && finality != Finality::unknown ? std::optional(true) : std::nullopt;
  }
};

}  // namespace kernfit

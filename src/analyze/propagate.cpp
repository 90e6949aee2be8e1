#include "analyze/propagate.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/call_graph.h"

namespace kernfit {
namespace {

// Under the ABI ptxas gives every function at least this many, so a callee that has them is not to blame.
constexpr int64_t fewest_abi_registers = 24;

// The worst of everything that a function can reach, itself included.
struct Reach {
  const Function* most_registers = nullptr;  // Among device functions.
  const Function* worst_spiller = nullptr;
  const Function* doubted = nullptr;
  Certainty certainty = Certainty::exact;
  Unbounded unbounded = Unbounded::no;
  int64_t barriers = 0;

  static Reach of(const Function& function) {
    const bool doubted = function.finality == Finality::not_final;
    return {.most_registers = function.is_kernel() || !function.registers.known() ? nullptr : &function,
            .worst_spiller = function.spills() ? &function : nullptr,
            .doubted = doubted ? &function : nullptr,
            .certainty = doubted && function.registers.certainty == Certainty::estimate ? Certainty::estimate
                         : doubted ? Certainty::lower_bound
                                   : Certainty::exact,
            .unbounded = function.unbounded,
            .barriers = function.barriers.value};
  }

  // Callees are added first, so that the deepest of equals is blamed.
  void add(const Reach& other) {
    if (other.most_registers != nullptr &&
        (most_registers == nullptr ||
         other.most_registers->registers.value > most_registers->registers.value)) {
      most_registers = other.most_registers;
    }
    if (other.worst_spiller != nullptr &&
        (worst_spiller == nullptr || other.worst_spiller->spill_bytes() > worst_spiller->spill_bytes())) {
      worst_spiller = other.worst_spiller;
    }
    if (other.certainty < certainty) {
      certainty = other.certainty;
      doubted = other.doubted;
    }
    if (other.unbounded != Unbounded::no && (unbounded == Unbounded::no || other.unbounded < unbounded)) {
      unbounded = other.unbounded;
    }
    barriers = std::max(barriers, other.barriers);
  }
};

class Propagation {
 public:
  explicit Propagation(std::span<Module* const> modules) {
    std::unordered_map<const Module*, size_t> first_node;
    for (Module* module : modules) {
      first_node[module] = functions_.size();
      for (Function& function : module->functions) functions_.push_back(&function);
    }
    callees_.resize(functions_.size());
    states_.resize(functions_.size());
    for (size_t node = 0; node < functions_.size(); ++node) {
      for (const Call& call : functions_[node]->calls) {
        if (call.target == nullptr) continue;
        const auto index = static_cast<size_t>(call.target - call.target->module->functions.data());
        callees_[node].push_back(static_cast<uint32_t>(first_node[call.target->module] + index));
      }
    }
  }

  void run() {
    for_each_cycle_group(callees_, [&](std::span<const uint32_t> group) {
      Reach reach;
      for (const uint32_t node : group) follow_calls(node, reach);
      for (const uint32_t node : group) reach.add(Reach::of(*functions_[node]));
      for (const uint32_t node : group) {
        states_[node].reach = reach;
        apply(*functions_[node], states_[node]);
      }
    });
  }

 private:
  struct State {
    Reach reach;
    Figure chain;  // Its frame and the deepest chain below it, going round no cycle.
    bool chain_done = false;
  };

  void follow_calls(uint32_t node, Reach& reach) {
    Function& function = *functions_[node];
    int64_t deepest = 0;
    bool all_known = function.frame.known();
    for (const uint32_t callee : callees_[node]) {
      const State& state = states_[callee];
      if (!state.chain_done) {
        reach.add({.unbounded = Unbounded::recursion});
        continue;
      }
      reach.add(state.reach);
      all_known &= state.chain.known();
      if (state.chain.value > deepest) {
        deepest = state.chain.value;
        function.stack_callee = functions_[callee];
      }
    }
    states_[node].chain = {function.frame.value + deepest,
                           all_known ? function.frame.certainty : Certainty::unknown};
    states_[node].chain_done = true;
  }

  static void apply(Function& function, const State& state) {
    const Reach& reach = state.reach;
    function.worst_spiller = reach.worst_spiller;
    if (function.is_kernel()) apply_to_kernel(function, reach);
    if (function.module->saved) return;
    function.unbounded = reach.unbounded;
    const bool unbounded = reach.unbounded != Unbounded::no;
    if (!function.stack.known() ||
        (unbounded && state.chain.known() && state.chain.value > function.stack.value)) {
      function.stack = state.chain;
    }
    if (unbounded && !function.stack.known()) function.stack = Figure::at_least(0);
    if (unbounded) function.stack.weaken(Certainty::lower_bound);
    if (reach.doubted == nullptr || function.module->linkage != Linkage::relocatable) return;
    function.finality = Finality::not_final;
    if (&function != reach.doubted) function.doubt = reach.doubted->doubt;
    function.stack.weaken(reach.certainty);
    if (!function.is_kernel()) return;
    for (Figure* figure : {&function.registers, &function.static_shared, &function.barriers})
      figure->weaken(reach.certainty);
  }

  static void apply_to_kernel(Function& kernel, const Reach& reach) {
    const int64_t callees = reach.most_registers == nullptr ? 0 : reach.most_registers->registers.value;
    if (kernel.module->linkage == Linkage::relocatable) {
      kernel.registers.value = std::max(kernel.registers.value, callees);
      kernel.barriers.value = reach.barriers;
    }
    const int64_t own = kernel.compiled_registers.optional().value_or(fewest_abi_registers);
    if (callees >= kernel.registers.value &&
        (callees > own || kernel.module->linkage == Linkage::whole_program) &&
        callees > fewest_abi_registers) {
      kernel.register_source = reach.most_registers;
    }
  }

  std::vector<Function*> functions_;
  std::vector<std::vector<uint32_t>> callees_;
  std::vector<State> states_;
};

}  // namespace

void propagate(std::span<Module* const> modules) { Propagation(modules).run(); }

}  // namespace kernfit

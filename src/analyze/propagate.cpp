#include "analyze/propagate.h"

#include <algorithm>

#include "analyze/call_graph.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Under the ABI ptxas gives every function at least this many, so a callee that has them is not to blame.
constexpr int64_t fewest_abi_registers = 24;

// The device runtime is linked in as finished code, so no edit or flag changes how it spills.
bool spills_count(const Function& function) {
  // Its functions had these names before CUDA 12. Each may end in "_ptsz".
  constexpr auto older =
      std::to_array<std::string_view>({"CGGetIntrinsicHandle",
                                       "CGGetRank",
                                       "CGGetSize",
                                       "CGSynchronize",
                                       "CGSynchronizeGrid",
                                       "DeviceGetAttribute",
                                       "DeviceGetCacheConfig",
                                       "DeviceGetLimit",
                                       "DeviceGetSharedMemConfig",
                                       "DeviceSynchronize",
                                       "EventCreateWithFlags",
                                       "EventDestroy",
                                       "EventRecord",
                                       "Free",
                                       "FuncGetAttributes",
                                       "GetDevice",
                                       "GetDeviceCount",
                                       "GetLastError",
                                       "GetParameterBuffer",
                                       "GetParameterBufferV2",
                                       "LaunchDevice",
                                       "LaunchDeviceV2",
                                       "Malloc",
                                       "Memcpy2DAsync",
                                       "Memcpy3DAsync",
                                       "MemcpyAsync",
                                       "Memset2DAsync",
                                       "Memset3DAsync",
                                       "MemsetAsync",
                                       "OccupancyMaxActiveBlocksPerMultiprocessor",
                                       "OccupancyMaxActiveBlocksPerMultiprocessorWithFlags",
                                       "PeekAtLastError",
                                       "RuntimeGetVersion",
                                       "StreamCreateWithFlags",
                                       "StreamDestroy",
                                       "StreamWaitEvent"});
  if (function.kind != FunctionKind::device) return true;
  std::string_view name = function.name.mangled();
  if (name.starts_with("__cudaCDP") || name.starts_with("__cudaDevice")) return false;
  return !consume(name, "cuda") || std::ranges::count(older, name.substr(0, name.find("_ptsz"))) == 0;
}

// How far a sum of spills can be trusted once this function's part is in it.
Certainty certainty_of_part(const Function& function, Figure part) {
  if (!spills_count(function)) return Certainty::exact;
  const auto is_absent = [](const Call& call) {
    return call.target == nullptr && call.kind != CallKind::external;
  };
  if (!part.known()) return Certainty::lower_bound;
  if (function.unbounded == Unbounded::missing_callee || std::ranges::any_of(function.calls, is_absent))
    part.weaken(Certainty::lower_bound);
  return part.certainty;
}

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
            .worst_spiller = function.spills() && spills_count(function) ? &function : nullptr,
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
  explicit Propagation(const CallIndex& index)
      : index_(index), functions_(index.functions), callees_(index.callees), states_(functions_.size()) {}

  void run() {
    for_each_cycle_group(callees_, [&](std::span<const uint32_t> group) {
      Reach reach;
      for (const uint32_t node : group) follow_calls(node, reach);
      for (const uint32_t node : group) reach.add(Reach::of(*functions_[node]));
      for (const uint32_t node : group) {
        states_[node].reach = reach;
        apply(*functions_[node], states_[node]);
      }
      weigh_spills(group);
    });
    sum_spills();
    if (std::ranges::any_of(functions_, &Function::register_source)) lay_register_paths();
  }

 private:
  struct State {
    Reach reach;
    Figure chain;  // Its frame and the deepest chain below it, going round no cycle.
    bool chain_done = false;
    // Of the spills of all that it can reach.
    Certainty stores = Certainty::exact;
    Certainty loads = Certainty::exact;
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

  void weigh_spills(std::span<const uint32_t> group) {
    Certainty stores = Certainty::exact;
    Certainty loads = Certainty::exact;
    for (const uint32_t node : group) {
      const Function& function = *functions_[node];
      stores = std::min(stores, certainty_of_part(function, function.spill_stores));
      loads = std::min(loads, certainty_of_part(function, function.spill_loads));
      for (const uint32_t callee : callees_[node]) {
        stores = std::min(stores, states_[callee].stores);
        loads = std::min(loads, states_[callee].loads);
      }
    }
    for (const uint32_t node : group) {
      Function& function = *functions_[node];
      states_[node].stores = stores;
      states_[node].loads = loads;
      function.total_spill_stores = {0, std::min(stores, function.spill_stores.certainty)};
      function.total_spill_loads = {0, std::min(loads, function.spill_loads.certainty)};
    }
  }

  // A function counts once for a kernel, however many ways lead to it.
  void sum_spills() const {
    const auto has_spills = [](const Function& function) {
      return (function.spill_stores.value != 0 || function.spill_loads.value != 0) && spills_count(function);
    };
    for_each_reached(index_, has_spills,
                     [&](std::span<const uint32_t> kernels, std::span<const uint32_t> spillers) {
                       int64_t stores = 0;
                       int64_t loads = 0;
                       for (const uint32_t spiller : spillers) {
                         stores += functions_[spiller]->spill_stores.value;
                         loads += functions_[spiller]->spill_loads.value;
                       }
                       for (const uint32_t kernel : kernels) {
                         functions_[kernel]->total_spill_stores.value += stores;
                         functions_[kernel]->total_spill_loads.value += loads;
                       }
                     });
  }

  // Spreads from each function that sets the registers of its callers, so that every path is a shortest one.
  void lay_register_paths() const {
    const auto source_of = [&](uint32_t node) { return states_[node].reach.most_registers; };
    std::vector<std::vector<uint32_t>> callers(functions_.size());
    std::vector<uint32_t> found;
    for (uint32_t node = 0; node < functions_.size(); ++node) {
      functions_[node]->register_callee = nullptr;
      if (source_of(node) == functions_[node]) {
        found.push_back(node);
        continue;
      }
      for (const uint32_t callee : callees_[node]) {
        if (source_of(callee) == source_of(node)) callers[callee].push_back(node);
      }
    }
    for (size_t next = 0; next < found.size(); ++next) {
      for (const uint32_t caller : callers[found[next]]) {
        if (functions_[caller]->register_callee != nullptr) continue;
        functions_[caller]->register_callee = functions_[found[next]];
        found.push_back(caller);
      }
    }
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

  const CallIndex& index_;
  const std::vector<Function*>& functions_;
  const std::vector<std::vector<uint32_t>>& callees_;
  std::vector<State> states_;
};

}  // namespace

void propagate(const CallIndex& index) { Propagation(index).run(); }

}  // namespace kernfit

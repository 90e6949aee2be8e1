#include "analyze/causes.h"

#include <algorithm>
#include <unordered_map>

#include "analyze/call_graph.h"
#include "analyze/cause_list.h"
#include "analyze/library_names.h"
#include "analyze/occupancy.h"
#include "support/files.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_quick_calls = 500;

// Stops as soon as it knows.
bool reaches_few_calls(const Function& kernel) {
  if (kernel.calls.empty()) return true;
  std::vector<const Function*> found{&kernel};
  for (size_t next = 0, calls = 0; next < found.size(); ++next) {
    calls += found[next]->calls.size();
    if (calls > most_quick_calls) return false;
    for (const Call& call : found[next]->calls) {
      if (call.target != nullptr && std::ranges::find(found, call.target) == found.end())
        found.push_back(call.target);
    }
  }
  return true;
}

// What a kernel can call, nearest first.
struct Callees {
  std::vector<const Function*> functions;  // The kernel first.
  std::vector<Call> calls;
  std::unordered_map<Name, const Function*> by_stable_name;

  Callees(const Function& kernel, bool follow) : functions{&kernel} {
    if (!follow) return;
    functions = reachable(kernel);
    std::unordered_set<Name> seen;
    for (const Function* function : functions) {
      for (const Call& call : function->calls) {
        if (seen.insert(call.callee).second &&
            by_stable_name.emplace(call.callee.stable(), call.target).second)
          calls.push_back(call);
      }
    }
  }
  bool has(Name name) const { return by_stable_name.contains(name.stable()); }
};

// Nothing where line information does not say what was inlined.
std::optional<bool> inlines(const Explanation* explanation, Name name) {
  if (explanation == nullptr) return std::nullopt;
  return std::ranges::any_of(explanation->calls, [&](const CallNode& node) {
    return std::ranges::count(node.inlined, name.demangled(), &Name::demangled) != 0;
  });
}

std::string cost_of(const Function* callee) {
  std::vector<std::string> parts;
  if (callee == nullptr) return "";
  if (callee->registers.known()) parts.push_back(counted(callee->registers.value, "register"));
  if (callee->frame.value > 0) parts.push_back(formatted("a {}-byte frame", grouped(callee->frame.value)));
  if (callee->spills()) parts.emplace_back("spills");
  return parts.empty() ? "" : formatted(" ({})", joined(parts, ", "));
}

std::string optional_text(std::optional<int> value) { return value ? std::to_string(*value) : "none"; }

class CauseFinder : CauseList {
 public:
  CauseFinder(const KernelDiff& kernel, const Explanation* before, const Explanation* after,
              bool follow_calls)
      : diff_(kernel),
        before_(*kernel.before.function),
        after_(*kernel.after.function),
        old_explanation_(before),
        new_explanation_(after),
        old_callees_(before_, follow_calls),
        new_callees_(after_, follow_calls) {}

  std::vector<std::string> find() {
    settings();
    // A log or an older architecture shows no calls, which is not to say that there are none.
    if (shows_calls(before_) && shows_calls(after_)) calls();
    registers();
    own_spills();
    if (worse(Measure::unbounded)) add("its stack lost its bound: {}", to_text(after_.unbounded));
    if (worse(Measure::stack) || worse(Measure::spill_stores) || worse(Measure::spill_loads)) frames();
    if (worse(Measure::occupancy) && worse(Measure::static_shared) &&
        diff_.after.occupancy->limiter == Limiter::shared)
      add("shared memory limits its occupancy");
    return take_causes();
  }

 private:
  bool worse(Measure measure) const { return diff_.changes[measure].trend == Trend::worse; }
  static bool shows_calls(const Function& kernel) {
    return kernel.module->origin != Origin::log && kernel.unbounded != Unbounded::undecoded_calls &&
           kernel.unbounded != Unbounded::missing_callee;
  }

  void settings() {
    const Module& old_module = *before_.module;
    const Module& new_module = *after_.module;
    if (before_.name.qualified() == after_.name.qualified() &&
        before_.name.demangled() != after_.name.demangled())
      add("its parameters changed");
    if (diff_.status == Status::regressed && library_version(before_.name) != library_version(after_.name) &&
        before_.name.bare() == after_.name.bare())
      add("it is built with another release of CUB or Thrust");
    if (old_module.debug && new_module.debug && old_module.debug != new_module.debug)
      add("it is {} a debug build (-G)", *new_module.debug ? "now" : "no longer");
    if (old_module.arch != new_module.arch && old_module.arch.known() && new_module.arch.known())
      add("its code is now for {}, not {}", new_module.arch.name(), old_module.arch.name());
    if (!before_.bounds.known || !after_.bounds.known) return;
    if (before_.bounds.max_threads != after_.bounds.max_threads) {
      add("its launch bounds went from {} to {}", optional_text(before_.bounds.max_threads),
          optional_text(after_.bounds.max_threads));
    }
    if (before_.bounds.register_cap != after_.bounds.register_cap) {
      add("its register cap went from {} to {}", optional_text(before_.bounds.register_cap),
          optional_text(after_.bounds.register_cap));
    }
  }

  void calls() {
    const size_t first = cause_count();
    for (const Call& call : new_callees_.calls) {
      if (old_callees_.has(call.callee)) continue;
      const std::string name = call.callee.brief() + cost_of(call.target);
      const std::optional<bool> was_inlined = inlines(old_explanation_, call.callee);
      if (was_inlined == true) {
        add("{} is no longer inlined", name);
      } else if (was_inlined == false || call.callee.is_builtin() || call.kind != CallKind::direct) {
        add("it has a new callee, {}", name);
      } else {
        add("it now calls {}, which is new or no longer inlined", name);
      }
    }
    for (const Call& call : old_callees_.calls) {
      if (new_callees_.has(call.callee)) continue;
      if (inlines(new_explanation_, call.callee) == true) {
        add("{} is now inlined", call.callee.brief());
      } else {
        add("it no longer calls {}", call.callee.brief());
      }
    }
    keep_few(first, "more changed call");
  }

  const Function* earlier(const Function& function) const {
    if (&function == &after_) return &before_;
    const auto found = old_callees_.by_stable_name.find(function.name.stable());
    return found == old_callees_.by_stable_name.end() ? nullptr : found->second;
  }

  void registers() {
    const Function* source = after_.register_source;
    if (!worse(Measure::registers)) return;
    if (source == nullptr) {
      if (worse(Measure::occupancy) || worse(Measure::max_block))
        add("it needs more registers: {} -> {}", before_.registers.value, after_.registers.value);
      return;
    }
    const Function* was = earlier(*source);
    add("its registers are set by a callee: {} ({}{})", path_text(register_path(after_)),
        was != nullptr && was->registers.known() ? formatted("{} -> ", was->registers.value) : "",
        source->registers.value);
  }

  void own_spills() {
    if (!before_.spill_stores.is_exact() || !after_.spill_stores.is_exact() || !after_.registers.is_exact() ||
        after_.spill_bytes() <= before_.spill_bytes() || after_.register_source != nullptr)
      return;
    const int64_t registers = after_.registers.value;
    const Bounds& bounds = after_.bounds;
    const Gpu* gpu = diff_.after.gpu;
    if (registers == max_thread_registers) {
      add("it spills at {} registers, the most that a thread can have", registers);
    } else if (bounds.max_threads && gpu != nullptr &&
               registers == max_registers_for(*gpu->limits, *bounds.max_threads)) {
      add("it spills at {} registers, the most that its launch bounds allow", registers);
    } else if (registers == bounds.register_cap) {
      add("it spills at {} registers, which is its cap", registers);
    }
  }

  // Returns whether it named any.
  bool variables() {
    if (new_explanation_ == nullptr) return false;
    const size_t first = cause_count();
    for (const StackPart& part : new_explanation_->stack_parts) {
      if (!part.variable) continue;
      const auto same = [&](const StackPart& old) {
        if (old.kind != PartKind::variable) return false;
        return old.variable ? old.variable->name == part.variable->name && old.bytes >= part.bytes
                            : old.bytes == part.bytes;
      };
      // Without the old parts, a variable is certainly new only where there was no room for it.
      const bool is_new = old_explanation_ != nullptr
                              ? std::ranges::none_of(old_explanation_->stack_parts, same)
                              : part.bytes > before_.stack.value;
      if (!is_new) continue;
      add("the local variable {} ({}:{}) now takes {} bytes of stack: {}", part.variable->name,
          fs::path(part.variable->file).filename().string(), part.variable->line, grouped(part.bytes),
          part.reason);
    }
    keep_few(first, "more variable");
    return cause_count() > first;
  }

  void frames() {
    const bool named = variables();
    const size_t first = cause_count();
    for (const Function* function : new_callees_.functions) {
      const Function* was = earlier(*function);
      if (was == nullptr) continue;
      const std::string whose = function == &after_ ? "its own" : function->name.brief() + "'s";
      const bool exact = was->spill_stores.is_exact() && function->spill_stores.is_exact();
      const int64_t more_frame = was->frame.known() ? function->frame.value - was->frame.value : 0;
      const int64_t more_stores = function->spill_stores.value - was->spill_stores.value;
      if (exact && function != &after_ && function->spill_bytes() > was->spill_bytes()) {
        add("{} spills grew: {} -> {} bytes of stores, {} -> {} of loads", whose,
            grouped(was->spill_stores.value), grouped(function->spill_stores.value),
            grouped(was->spill_loads.value), grouped(function->spill_loads.value));
      }
      // A spill slot is stored to at least once, so spills explain no more bytes than are stored.
      const int64_t unexplained = more_frame - (more_stores > 0 ? function->spill_stores.value : 0);
      constexpr int64_t alignment = 8;
      if (named || !exact || unexplained <= (more_stores > 0 ? alignment : 0)) continue;
      add("{} frame grew by {} bytes{}: {}", whose, grouped(more_frame),
          more_stores > 0 ? ", more than its spills" : " with no more spills",
          function->calls.empty() && function->is_kernel()
              ? "a local array is new or larger"
              : "a new or larger local array, or room for a call");
    }
    keep_few(first, "more frame");
  }

  const KernelDiff& diff_;
  const Function& before_;
  const Function& after_;
  const Explanation* old_explanation_;
  const Explanation* new_explanation_;
  Callees old_callees_;
  Callees new_callees_;
};

}  // namespace

std::vector<std::string> find_causes(const KernelDiff& kernel, const Explanation* before,
                                     const Explanation* after) {
  return CauseFinder(kernel, before, after, true).find();
}

std::vector<std::string> find_causes_quickly(const KernelDiff& kernel) {
  const bool small = reaches_few_calls(*kernel.before.function) && reaches_few_calls(*kernel.after.function);
  return CauseFinder(kernel, nullptr, nullptr, small).find();
}

}  // namespace kernfit

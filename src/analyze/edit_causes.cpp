#include "analyze/edit_causes.h"

#include <map>

#include "analyze/call_graph.h"
#include "analyze/cause_list.h"
#include "analyze/spill_load.h"
#include "support/arrows.h"
#include "support/files.h"
#include "support/format.h"

namespace kernfit {
namespace {

// A static function is mangled differently with and without -rdc.
std::string_view key_of(Name name) { return name.stable().demangled(); }

// One build of the kernel.
struct Side {
  explicit Side(const ExplainedKernel& explained)
      : explanation(explained.explanation),
        evidence(explained.evidence),
        kernel(*explanation.row.function),
        functions(reachable(kernel)) {
    for (const Function* function : functions) by_name.emplace(key_of(function->name), function);
  }

  const Function* find(Name name) const {
    const auto found = by_name.find(key_of(name));
    return found == by_name.end() ? nullptr : found->second;
  }

  const StackPart* find(const Variable& variable) const {
    const auto found = std::ranges::find_if(explanation.stack_parts, [&](const StackPart& part) {
      return part.variable && part.variable->name == variable.name &&
             key_of(part.variable->function) == key_of(variable.function);
    });
    return found == explanation.stack_parts.end() ? nullptr : &*found;
  }

  int64_t bytes_of(PartKind kind) const {
    int64_t bytes = 0;
    for (const StackPart& part : explanation.stack_parts) bytes += part.kind == kind ? part.bytes : 0;
    return bytes;
  }

  std::string chain() const {
    return arrows(explanation.stack_path, [](const Function* function) {
      return formatted("{} ({})", function->name.brief(), grouped(function->frame.value));
    });
  }

  const Explanation& explanation;
  Evidence& evidence;
  const Function& kernel;
  std::vector<const Function*> functions;
  std::map<std::string_view, const Function*> by_name;
};

std::string variable_text(const StackPart& part) {
  return formatted("{} ({}:{}, {} bytes)", part.variable->name,
                   fs::path(part.variable->file).filename().string(), part.variable->line,
                   grouped(part.bytes));
}

std::string spill_text(const Function* function, Evidence& evidence) {
  if (function == nullptr || !function->spills()) return "nothing";
  const SpillLoad load = own_spills(*function, evidence);
  if (!load.in_loops) return counted(load.bytes, "byte");
  return formatted("{} ({} in loops)", counted(load.bytes, "byte"),
                   *load.in_loops == 0 ? "none" : grouped(*load.in_loops));
}

class EditCauses : CauseList {
 public:
  EditCauses(const KernelDiff& kernel, const ExplainedKernel& before, const ExplainedKernel& after)
      : diff_(kernel), before_(before), after_(after) {}

  std::vector<std::string> find() {
    calls();
    if (moved(Measure::registers)) registers();
    if (moved(Measure::max_block) || moved(Measure::occupancy)) launches();
    if (moved(Measure::spill_stores) || moved(Measure::spill_loads)) spills();
    variables();
    if (moved(Measure::stack)) stack();
    if (moved(Measure::unbounded) && after_.kernel.unbounded != Unbounded::no)
      add("its stack lost its bound: {}", to_text(after_.kernel.unbounded));
    if (cause_count() == 0 && diff_.identical_code == false)
      add("it {} other instructions",
          before_.kernel.unbounded == Unbounded::undecoded_calls ? "has" : "makes the same calls, with");
    return take_causes();
  }

 private:
  bool moved(Measure measure) const { return diff_.changes[measure].trend != Trend::same; }

  static std::vector<std::string> only_in(const Side& side, const Side& other) {
    std::vector<std::string> names;
    for (const Function* function : side.functions) {
      if (function != &side.kernel && other.find(function->name) == nullptr)
        names.push_back(function->name.brief());
    }
    return names;
  }

  void calls() {
    if (before_.kernel.unbounded == Unbounded::undecoded_calls) return;
    const std::vector<std::string> gone = only_in(before_, after_);
    const std::vector<std::string> come = only_in(after_, before_);
    if (!gone.empty()) add("it no longer calls {}", listed(gone));
    if (!come.empty()) add("it now calls {}", listed(come));
  }

  void registers() {
    const Function& now = after_.kernel;
    const Function* old_source = before_.kernel.register_source;
    const std::optional<int> cap = now.bounds.register_cap;
    if (now.register_source != nullptr) {
      const bool same =
          old_source != nullptr && key_of(old_source->name) == key_of(now.register_source->name);
      add("its registers are {} set by a callee: {} ({}){}", same ? "still" : "now",
          path_text(register_path(now)), now.registers.value,
          same || old_source == nullptr ? "" : formatted("; they were set by {}", old_source->name.brief()));
    } else if (old_source != nullptr) {
      add("its registers were set by its callee {}, and now are its own", old_source->name.brief());
    } else if (cap != before_.kernel.bounds.register_cap && cap && *cap < max_thread_registers) {
      add("ptxas now has to fit it in {} registers", *cap);
    } else if (now.bounds.max_threads != before_.kernel.bounds.max_threads) {
      add("ptxas chose its registers for the new launch bounds");
    } else {
      const int64_t more = now.registers.value - before_.kernel.registers.value;
      add("ptxas gives the new code {}",
          counted(std::abs(more), more > 0 ? "more register" : "fewer register"));
    }
  }

  void launches() {
    const Row& row = diff_.after;
    if (moved(Measure::max_block) && row.largest_block()) {
      const bool by_bounds = row.function->bounds.max_threads == row.largest_block();
      add("{} allow blocks of up to {} threads",
          by_bounds ? "its launch bounds" : counted(row.function->registers.value, "register"),
          *row.largest_block());
    }
    if (!moved(Measure::occupancy) || !row.occupancy || !diff_.before.occupancy) return;
    const auto text = [](const Occupancy& occupancy) {
      return formatted("{} of {} threads", counted(occupancy.blocks_per_sm, "block"), occupancy.block);
    };
    add("an SM holds {}{}{}; it held {}", text(*row.occupancy),
        row.occupancy->limiter == Limiter::none ? "" : ", limited by ", to_text(row.occupancy->limiter),
        text(*diff_.before.occupancy));
  }

  void spills() {
    std::vector<std::string> lines;
    const auto describe = [&](const Function* was, const Function* now) {
      if ((was != nullptr ? was->spill_bytes() : 0) == (now != nullptr ? now->spill_bytes() : 0)) return;
      const Function& function = now != nullptr ? *now : *was;
      lines.push_back(formatted("{} spills {}; it spilled {}",
                                function.is_kernel() ? "the kernel itself" : function.name.brief(),
                                spill_text(now, after_.evidence), spill_text(was, before_.evidence)));
    };
    for (const Function* function : after_.functions) describe(before_.find(function->name), function);
    for (const Function* function : before_.functions) {
      if (after_.find(function->name) == nullptr) describe(function, nullptr);
    }
    add_few(lines, "more function");
  }

  std::string arrival_of(const StackPart& part) const {
    const Function* holder = after_.find(part.holder);
    const Function* old_holder = before_.find(part.function);
    if (holder == nullptr || old_holder == nullptr || after_.find(part.function) != nullptr ||
        old_holder->frame.value < part.bytes) {
      return formatted("{} is now part of the stack: {}", variable_text(part), part.reason);
    }
    return formatted("{} moved with {} into the frame of {}{}", variable_text(part), part.function.brief(),
                     holder->name.brief(),
                     holder->stack_callee == nullptr
                         ? ""
                         : formatted(", where it stays while {} runs", holder->stack_callee->name.brief()));
  }

  void variables() {
    std::vector<std::string> lines;
    for (const StackPart& part : after_.explanation.stack_parts) {
      if (part.variable && before_.find(*part.variable) == nullptr) lines.push_back(arrival_of(part));
    }
    // A variable that could not be named may be the one that seems to have left.
    const bool all_named = std::ranges::none_of(after_.explanation.stack_parts, [](const StackPart& part) {
      return part.kind == PartKind::variable && !part.variable;
    });
    for (const StackPart& part : before_.explanation.stack_parts) {
      if (!part.variable) continue;
      const StackPart* now = after_.find(*part.variable);
      if (now == nullptr && all_named)
        lines.push_back(formatted("{} no longer adds to the stack", variable_text(part)));
      if (now != nullptr && !moved(Measure::stack) && diff_.identical_code != true)
        lines.push_back(formatted("{} stays on the stack: {}", variable_text(*now), now->reason));
    }
    add_few(lines, "more variable");
  }

  void stack() {
    std::vector<std::string> kinds;
    for (const auto& [kind, title] : {std::pair(PartKind::variable, "variables"),
                                      {PartKind::spill, "spills"},
                                      {PartKind::saved_registers, "saved registers"},
                                      {PartKind::arguments, "arguments"},
                                      {PartKind::library, "the toolkit's routines"},
                                      {PartKind::other, "other bytes"}}) {
      if (before_.bytes_of(kind) != after_.bytes_of(kind))
        kinds.push_back(
            formatted("{} {} -> {}", title, grouped(before_.bytes_of(kind)), grouped(after_.bytes_of(kind))));
    }
    if (!kinds.empty()) add("of its stack: {}", joined(kinds, ", "));
    if (before_.explanation.stack_path.size() > 1 && after_.explanation.stack_path.size() > 1)
      add("its deepest chain of frames is {}; it was {}", after_.chain(), before_.chain());
  }

  const KernelDiff& diff_;
  Side before_;
  Side after_;
};

}  // namespace

std::vector<std::string> causes_of_edit(const KernelDiff& kernel, const ExplainedKernel& before,
                                        const ExplainedKernel& after) {
  return EditCauses(kernel, before, after).find();
}

bool has_unnamed_data(const Explanation& explanation) {
  constexpr int64_t padding = 8;
  return std::ranges::any_of(explanation.stack_parts, [](const StackPart& part) {
    return !part.variable &&
           (part.kind == PartKind::variable || (part.kind == PartKind::other && part.bytes >= padding));
  });
}

}  // namespace kernfit

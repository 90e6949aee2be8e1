#include "analyze/compare.h"

#include <algorithm>

#include "analyze/causes.h"
#include "analyze/policy.h"
#include "analyze/verdict.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_failed_launches = 3;

Trend trend_of(Measure measure, Figure before, Figure after) {
  if (before == after) return Trend::same;
  if (!before.proven() || !after.proven()) return Trend::incomparable;
  const int64_t worse_by = worsening(measure, before.value, after.value);
  // Where neither build has all of a stack or of the spills, the parts that both have are alike.
  const bool alike = before.certainty == after.certainty &&
                     (before.is_exact() || measure == Measure::stack || measure == Measure::spill_stores ||
                      measure == Measure::spill_loads);
  if (worse_by > 0 && (alike || before.is_exact())) return Trend::worse;
  if (worse_by < 0 && (alike || after.is_exact())) return Trend::better;
  return Trend::incomparable;
}

// Whether the inputs differ in a way that changes this measure, though its figures claim to be exact.
bool differ_in_kind(const Function& before, const Function& after, Measure measure) {
  if (measure == Measure::code_size) return false;
  if ((before.finality == Finality::unknown) != (after.finality == Finality::unknown)) return true;
  return before.bounds.known != after.bounds.known && info(measure).more_is_better;
}

std::string doubt_about(const KernelDiff& kernel) {
  const auto sides = {std::pair("old", kernel.before.function), std::pair("new", kernel.after.function)};
  for (const auto& [side, function] : sides) {
    if (function->finality == Finality::not_final)
      return formatted("the {} figures are not final: {}", side, function->doubt);
  }
  for (const auto& [side, function] : sides) {
    if (function->finality == Finality::unknown)
      return formatted("the {} figures are from a log, and a device link may have changed them since", side);
  }
  for (const auto& [side, function] : sides) {
    if (!function->bounds.known) return formatted("the {} input is a log, which omits launch bounds", side);
    if (!function->doubt.empty()) return formatted("in the {} build, {}", side, function->doubt);
  }
  const Change& spills = kernel.changes[Measure::spill_stores];
  if (spills.before.certainty == Certainty::estimate || spills.after.certainty == Certainty::estimate)
    return "its spills are estimates, as the cubin does not mark them";
  return "one input has only a bound, or no figure";
}

// Judges the launches in both builds. The rows take the occupancy of the launch that lost most.
void compare_launches(KernelDiff& kernel, const std::vector<Launch>& launches) {
  std::optional<int> most_lost;
  size_t failed = 0;
  for (const Launch& launch : launches) {
    const Verdict now = judge(kernel.after, launch);
    const Verdict was = kernel.on_both_sides() ? judge(kernel.before, launch) : Verdict();
    if (now.outcome == Outcome::fails && was.outcome != Outcome::fails && ++failed <= most_failed_launches) {
      kernel.failures.push_back(formatted(
          "a launch of {} threads a block{} {}: {}", launch.block.text(),
          launch.dynamic_shared == 0 ? "" : formatted(" and {} shared bytes", grouped(launch.dynamic_shared)),
          kernel.on_both_sides() && was.outcome == Outcome::ok ? "now fails" : "fails", now.headline));
    }
    if (!now.row.occupancy) continue;
    const int lost = (was.row.occupancy ? was.row.occupancy->warps : 0) - now.row.occupancy->warps;
    if (most_lost && lost <= *most_lost) continue;
    most_lost = lost;
    kernel.before.occupancy = was.row.occupancy;
    kernel.after.occupancy = now.row.occupancy;
  }
  if (failed > most_failed_launches)
    kernel.failures.push_back(formatted("{} more of its launches fail", failed - most_failed_launches));
}

void judge_change(KernelDiff& kernel, Measure measure, const Policy& policy, const Gate& gate) {
  Change& change = kernel.changes[measure];
  if (kernel.on_both_sides()) {
    change.trend = differ_in_kind(*kernel.before.function, *kernel.after.function, measure)
                       ? Trend::incomparable
                       : trend_of(measure, change.before, change.after);
    if (measure == Measure::code_size && change.trend == Trend::incomparable) change.trend = Trend::same;
  }
  const bool worse = change.trend == Trend::worse;
  if (worse && gate.worse[measure]) {
    change.allowed =
        worsening(measure, change.before.value, change.after.value) <= policy.allowance[measure].value_or(0);
    change.fails = !change.allowed;
  }
  // What was over its budget already fails only when it gets worse.
  const std::optional<int64_t> budget = policy.budget[measure];
  if (!budget) return;
  if (!worse && judge_budget(measure, change.before, *budget, true).outcome == Outcome::fails) return;
  const Limit limit = judge_budget(measure, change.after, *budget, true);
  if (limit.outcome == Outcome::fails) kernel.failures.push_back(limit.lines.front());
}

Status status_of(const KernelDiff& kernel) {
  if (!kernel.on_both_sides()) return kernel.after.function != nullptr ? Status::added : Status::removed;
  if (!kernel.failures.empty() || std::ranges::any_of(kernel.changes, &Change::fails))
    return Status::regressed;
  const auto any = [&](Trend trend) {
    return std::ranges::any_of(measures, [&](const MeasureInfo& each) {
      return each.measure != Measure::code_size && kernel.changes[each.measure].trend == trend;
    });
  };
  if (any(Trend::incomparable)) return Status::incomparable;
  if (any(Trend::worse)) return Status::changed;
  if (any(Trend::better)) return Status::improved;
  return kernel.changes[Measure::code_size].trend == Trend::same ? Status::unchanged : Status::changed;
}

}  // namespace

KernelDiff compare_kernel(RowPair pair, const Rules& rules) {
  KernelDiff kernel{.before = pair.before != nullptr ? *pair.before : Row(),
                    .after = pair.after != nullptr ? *pair.after : Row()};
  Policy policy;
  if (pair.after != nullptr) {
    policy = policy_for(rules, *pair.after->function, pair.after->gpu);
    // A JIT cache records each build's own launch, and its rows are already made for that.
    if (!pair.after->module().jit_launch) compare_launches(kernel, policy.launches);
  }
  const PerMeasure<Figure> before = pair.before != nullptr ? measure(kernel.before) : PerMeasure<Figure>();
  const PerMeasure<Figure> after = pair.after != nullptr ? measure(kernel.after) : PerMeasure<Figure>();
  for (const MeasureInfo& each : measures) {
    kernel.changes[each.measure] = {before[each.measure], after[each.measure]};
    judge_change(kernel, each.measure, policy, rules.gate);
  }
  // That a stack gained or lost its bound says all there is to say about the two sizes.
  const Trend bound = kernel.changes[Measure::unbounded].trend;
  Change& stack = kernel.changes[Measure::stack];
  if (stack.trend == Trend::incomparable && (bound == Trend::worse || bound == Trend::better))
    stack.trend = bound;

  kernel.status = status_of(kernel);
  if (kernel.status == Status::unchanged) return kernel;
  if (kernel.on_both_sides()) kernel.causes = find_causes_quickly(kernel);
  if (std::ranges::count(kernel.changes, Trend::incomparable, &Change::trend) != 0)
    kernel.doubt = doubt_about(kernel);
  kernel.fails = kernel.status == Status::regressed || !kernel.failures.empty() ||
                 (kernel.status == Status::incomparable && rules.gate.incomparable) ||
                 (kernel.status == Status::added && rules.gate.added) ||
                 (kernel.status == Status::removed && rules.gate.removed);
  return kernel;
}

}  // namespace kernfit

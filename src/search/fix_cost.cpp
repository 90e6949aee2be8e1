#include "search/fix_cost.h"

#include "analyze/spill_load.h"
#include "support/format.h"

namespace kernfit {
namespace {

// On the scale of SpillLoad::weight.
constexpr int64_t cost_of_edit = 4;
constexpr int64_t cost_of_other_kernel = 16;
constexpr int64_t cost_of_rounding = 16;
constexpr int64_t cost_of_global_flag = 64;

SpillLoad new_spills(const KernelDiff& kernel, Evidence& evidence) {
  return added_spills(spills_with_callees(*kernel.before.function, evidence),
                      spills_with_callees(*kernel.after.function, evidence));
}

}  // namespace

void add_cost(Fix& fix, const Variant& variant, Evidence& evidence) {
  for (const KernelDiff& kernel : fix.impact.kernels) {
    if (const SpillLoad added = new_spills(kernel, evidence); added.weight > fix.new_spills.weight)
      fix.new_spills = added;
  }
  fix.cost = fix.new_spills.weight + cost_of_edit * std::ssize(variant.edits);
  for (const KernelDiff& kernel : fix.impact.others)
    fix.cost += cost_of_other_kernel + new_spills(kernel, evidence).weight;
  if (variant.can_change_rounding()) fix.cost += cost_of_rounding;
  if (std::ranges::any_of(variant.edits, [](const Edit& edit) { return !edit.edits_source() && !edit.unit; }))
    fix.cost += cost_of_global_flag;
}

std::tuple<bool, bool, int64_t> rank_of(const Fix& fix) {
  return {fix.spills_heavily(), !fix.conditions.empty(), fix.cost};
}

std::string new_local_data(const Fix& fix) {
  for (const KernelDiff& kernel : fix.impact.kernels) {
    const Change& stack = kernel.changes[Measure::stack];
    if (stack.after.value - stack.before.value >
        kernel.changes[Measure::spill_stores].after.value + register_step)
      return formatted("it moves data to the stack, which grows to {} bytes", grouped(stack.after.value));
  }
  return "";
}

}  // namespace kernfit

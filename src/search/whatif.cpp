#include "search/whatif.h"

#include "analyze/call_graph.h"
#include "analyze/edit_causes.h"
#include "analyze/explain.h"
#include "load/cubin_evidence.h"
#include "search/candidates.h"
#include "search/effects.h"
#include "search/impact.h"
#include "support/error.h"

namespace kernfit {
namespace {

// Explains the kernels of one variant. Naming their variables takes two more builds of their units.
class Explainer {
 public:
  Explainer(Workbench& bench, const Variant& variant, std::set<size_t> units)
      : bench_(bench), variant_(variant), units_(std::move(units)) {}

  ExplainedKernel explain_kernel(Row row) {
    Explanation plain = explain(row, evidence_);
    if (units_.empty() || !has_unnamed_data(plain) || evidence_.detail(*row.function).first_line)
      return {std::move(plain), evidence_};
    if (with_lines_ == nullptr) with_lines_ = &bench_.side_build(variant_, units_, SideBuildKind::lines);
    const Function* twin = with_lines_->twin(*row.function);
    if (twin == nullptr || !same_figures(*row.function, *twin)) return {std::move(plain), evidence_};
    row.function = twin;
    return {explain(row, evidence_), evidence_};
  }

 private:
  const Program* debug_build() {
    if (units_.empty()) return nullptr;
    // Inlining and limits leave each variable and line as it is, so one build serves both sides.
    const bool same_variables = std::ranges::all_of(
        variant_.edits, [](const Edit& edit) { return edit.kind <= EditKind::shared_spilling; });
    if (debug_ == nullptr)
      debug_ =
          &bench_.side_build(same_variables ? bench_.baseline() : variant_, units_, SideBuildKind::debug);
    return &debug_->program;
  }

  Workbench& bench_;
  const Variant& variant_;
  std::set<size_t> units_;  // None where no variable is to be named.
  const Variant* with_lines_ = nullptr;
  const Variant* debug_ = nullptr;
  CubinEvidence evidence_{[this] { return debug_build(); }};
};

bool has_causes(const KernelDiff& kernel) {
  return kernel.on_both_sides() && kernel.status != Status::unchanged;
}

std::set<size_t> units_with_stacks(const Workbench& bench, const std::vector<KernelDiff>& kernels) {
  std::set<size_t> units;
  for (const KernelDiff& kernel : kernels) {
    if (!has_causes(kernel) || kernel.before.function->stack.value + kernel.after.function->stack.value == 0)
      continue;
    for (const Function* function : reachable(*kernel.before.function))
      std::ranges::copy(bench.units_of(*function), std::inserter(units, units.end()));
  }
  return units;
}

void add_causes(Workbench& bench, const Variant& variant, std::vector<KernelDiff>& kernels,
                bool name_variables) {
  const std::set<size_t> units = name_variables ? units_with_stacks(bench, kernels) : std::set<size_t>();
  Explainer before(bench, bench.baseline(), units);
  Explainer after(bench, variant, units);
  for (KernelDiff& kernel : kernels) {
    if (has_causes(kernel))
      kernel.causes =
          causes_of_edit(kernel, before.explain_kernel(kernel.before), after.explain_kernel(kernel.after));
  }
}

// A keyword that only states the compiler's own choice has had its effect, but gives the same code.
void note_stated_choices(Workbench& bench, const Variant& variant, Trial& trial) {
  if (variant.edits.size() != 1 || variant.edits[0].kind > EditKind::forbid_inline ||
      !variant.ineffective.empty())
    return;
  const Edit& edit = variant.edits[0];
  const std::vector<Name> instances = bench.survey().instances(*edit.function);
  const bool called = std::ranges::any_of(
      bench.baseline().kernels(), [&](const Function* kernel) { return is_called(*kernel, instances); });
  if (called == (edit.kind == EditKind::forbid_inline) && !trial.changes_a_kernel())
    trial.recipe.notes.push_back(
        formatted("The compiler already {} {}.", called ? "calls" : "inlines", edit.function->label));
}

// An edit that failed in its aim can still have changed the code, and must then stay.
const Variant* without_ignored_edits(Workbench& bench, const Variant& variant) {
  Edits edits = variant.edits;
  std::erase_if(edits, [&](const Edit& edit) { return !why_ignored(edit, variant, bench.survey()).empty(); });
  if (edits.empty() || edits == variant.edits) return &variant;
  const Variant* lean = bench.build({edits}).front();
  return lean->original() == variant.original() ? lean : &variant;
}

Trial trial_of(Workbench& bench, const Variant& variant, const WhatIfOptions& options) {
  Trial trial{.recipe = recipe_of(variant),
              .state = variant.state,
              .problem = variant.problem,
              .ineffective = variant.ineffective};
  if (variant.built() || variant.state == VariantState::link_fails)
    trial.rows = rows_of(variant, options.scope);
  const bool unchanged = &variant == &bench.baseline();
  for (size_t i = 0; i < bench.units().size(); ++i) {
    if (unchanged || variant.rebuilt.contains(i)) trial.compiled.push_back(bench.units()[i].label);
  }
  if (unchanged) return trial;
  const bool offered = options.question() == Question::one_variant;
  if (!offered) trial.problem = first_error(variant.problem);
  if (variant.built()) {
    trial.impact = impact_of(bench.baseline(), variant, options.scope, options.launch);
    add_causes(bench, variant, trial.impact.kernels, offered);
    note_stated_choices(bench, variant, trial);
    if (trial.had_no_effect()) {
      trial.recipe = {.edits = trial.recipe.edits};
    } else if (offered) {
      const Variant& lean = *without_ignored_edits(bench, variant);
      const Recipe recipe = recipe_of(lean);
      trial.recipe.patch = recipe.patch;
      trial.recipe.patch_folder = recipe.patch_folder;
      trial.recipe.flags = recipe.flags;
      trial.objection = bench.objection(lean, trial.recipe.notes);
    }
  }
  // Only a patch that the host compiler has seen is given out.
  if (!offered || !variant.built() || !trial.objection.empty()) trial.recipe.patch.clear();
  return trial;
}

std::vector<Edits> inlining_batch(Workbench& bench, const Scope& scope) {
  std::vector<Edits> batch;
  for (const Row& row : kernel_rows(bench.baseline(), scope)) {
    for (const Edit& edit : inlining_edits(bench, *row.function, true)) {
      const auto same = [&](const Edits& known) {
        return known[0].kind == edit.kind && known[0].rivals(edit);
      };
      if (std::ranges::none_of(batch, same)) batch.push_back({edit});
    }
  }
  return batch;
}

void rank_by_effect(std::span<Trial> trials) {
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) {
    const std::vector<KernelDiff>& kernels = trial.impact.kernels;
    return std::pair(kernels.empty(), kernels.empty() ? EffectRank() : effect_rank(kernels.front()));
  });
}

}  // namespace

WhatIf what_if(Workbench& bench, const WhatIfOptions& options) {
  WhatIf answer{options.question(), {trial_of(bench, bench.baseline(), options)}};
  Words left_out;
  const Edits edits = resolve(bench, options.requests, left_out);
  std::vector<Edits> batch;
  if (answer.question == Question::one_variant) batch = {edits};
  if (answer.question == Question::inlining) batch = inlining_batch(bench, options.scope);
  for (const int registers : options.register_caps)
    batch.emplace_back(edits).push_back({.kind = EditKind::ptxas_cap, .value = registers});
  for (const Variant* variant : bench.build(batch)) {
    if (variant->state == VariantState::refused && answer.question != Question::inlining)
      throw Error(variant->problem);
    answer.trials.push_back(trial_of(bench, *variant, options));
    answer.trials.back().left_out = left_out;
  }
  if (answer.question == Question::inlining) rank_by_effect(std::span(answer.trials).subspan(1));
  return answer;
}

}  // namespace kernfit

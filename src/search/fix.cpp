#include "search/fix.h"

#include "analyze/check.h"
#include "analyze/launch_fixes.h"
#include "analyze/occupancy.h"
#include "analyze/spill_load.h"
#include "analyze/verdict.h"
#include "load/cubin_evidence.h"
#include "search/fix_candidates.h"
#include "search/impact.h"
#include "support/error.h"

namespace kernfit {
namespace {

// On the scale of SpillLoad::weight.
constexpr int64_t cost_of_edit = 4;
constexpr int64_t cost_of_other_kernel = 16;
constexpr int64_t cost_of_rounding = 16;
constexpr int64_t cost_of_global_flag = 64;

struct Working {
  const Variant* variant;
  Fix fix;
};

bool includes(const Edits& edits, const Edits& part) {
  return std::ranges::all_of(part, [&](const Edit& edit) { return std::ranges::count(edits, edit) != 0; });
}

std::string summary_of(const Variant& variant) { return joined(edit_texts(variant.edits), ", and "); }

// What would stop working, on any architecture of the build.
std::string harm_to(const Row& row, const Function* twin, bool is_goal) {
  const Function& kernel = *row.function;
  const std::string name = formatted("{} ({})", kernel.name.brief(), kernel.module->arch.name());
  if (twin == nullptr) return name + " would be gone";
  if (kernel.breaks_register_cap()) return "";
  const int before = row.largest_block().value_or(0);
  const int after = make_row(*twin, row.gpu).largest_block().value_or(0);
  if (after < before)
    return formatted("the largest block of {} would fall from {} to {}", name, before, after);
  if (!is_goal && twin->static_shared.value > kernel.static_shared.value)
    return name + " would need more shared memory";
  if (kernel.unbounded == Unbounded::no && twin->unbounded != Unbounded::no)
    return formatted("the stack of {} would lose its bound", name);
  return "";
}

class FixSearch {
 public:
  FixSearch(Workbench& bench, const FixOptions& options)
      : bench_(bench),
        options_(options),
        scope_(options.scope),
        named_(options.launch ? kernel_rows(bench.baseline(), scope_) : std::vector<Row>()) {}

  Repair run() {
    diagnose();
    const bool lacks_code = !select(bench_.baseline().program, scope_).missing.empty();
    if (!repair_.is_needed() || lacks_code) return std::move(repair_);
    if (options_.launch) amended_ = amend_launch(named_, *options_.launch);
    set_goals();
    if (repair_.link_problem.empty()) change_launch();
    if (std::ranges::any_of(goals_, [](const Goal& goal) { return goal.registers != 0 || goal.stack_fails; }))
      change_build();
    // What may not suit the kernel comes after all that surely does, unless that spills heavily.
    std::ranges::stable_sort(repair_.fixes, {}, [](const Fix& fix) {
      return std::tuple(fix.spills_heavily(), !fix.conditions.empty(), fix.cost);
    });
    return std::move(repair_);
  }

 private:
  void diagnose() {
    const Variant& baseline = bench_.baseline();
    repair_.link_problem = baseline.problem;
    if (!baseline.built() && std::ranges::none_of(baseline.kernels(), &Function::breaks_register_cap))
      throw Error(baseline.problem);
    if (!options_.launch) return;
    repair_.verdicts = check_program(baseline.program, scope_, {*options_.launch, true, true}).verdicts;
    // A kernel that another launches is among the callees.
    std::erase_if(repair_.verdicts, [&](const Verdict& verdict) {
      return !matches_any(scope_.kernels, verdict.row.function->name);
    });
  }

  void set_goals() {
    for (const Row& row : named_) {
      const Launch& launch = *amended_.launch;
      if (judge(row, launch).outcome != Outcome::fails) continue;
      goals_.push_back({row, launch,
                        static_cast<int>(std::min<int64_t>(launch.block.count(), max_block_threads)),
                        most_registers_for(row, launch), breaks(row, launch, "stack")});
    }
    // One kernel on one architecture fails the whole link, whichever was asked about.
    for (const Row& row : kernel_rows(bench_.baseline(), {})) {
      if (!row.function->breaks_register_cap() || is_goal(*row.function)) continue;
      goals_.push_back({row, std::nullopt, 0, *row.function->bounds.register_cap});
      if (!options_.launch && options_.scope.kernels.empty())
        scope_.kernels.emplace_back(std::string(row.function->name.mangled()));
    }
  }

  bool is_goal(const Function& kernel) const {
    return std::ranges::any_of(goals_, [&](const Goal& goal) { return goal.row.function == &kernel; });
  }

  void describe(Fix& fix, const Variant& variant) const {
    fix.rows = rows_of(variant, {.gpus = scope_.gpus});
    fix.impact = impact_of(bench_.baseline(), variant, scope_, fix.launch);
  }

  void change_launch() {
    std::vector<std::optional<Fix>> fixes;
    if (goals_.empty()) {
      fixes = {amended_};
    } else {
      fixes = {smaller_block(amended_, named_), smaller_grid(amended_, named_)};
    }
    fixes.push_back(block_with_less_shared(named_, *options_.launch));
    for (std::optional<Fix>& fix : fixes) {
      if (!fix) continue;
      describe(*fix, bench_.baseline());
      repair_.fixes.push_back(std::move(*fix));
    }
  }

  void change_build() {
    const FixCandidates candidates(bench_, goals_, repair_.rejected);
    std::vector<Edits> batch = candidates.limits();
    const Edits looser = candidates.looser_bounds();
    if (!looser.empty() && std::ranges::count(batch, looser) == 0) batch.push_back(looser);
    for (const Variant* variant : bench_.build(batch))
      consider(*variant, variant->edits == looser ? within_bounds(looser) : amended_, false);
    const bool has_light_fix = std::ranges::any_of(
        working_, [](const Working& one) { return !one.fix.block && !one.fix.spills_heavily(); });
    if (!has_light_fix) {
      const bool has_any = !working_.empty();
      for (const Variant* variant : bench_.build(candidates.rewrites()))
        consider(*variant, amended_, has_any);
    }
    offer_best();
  }

  Fix within_bounds(const Edits& bounds) const {
    const int threads = std::ranges::min(bounds, {}, &Edit::value).value;
    if (amended_.launch && amended_.launch->block.count() <= threads) return amended_;
    std::vector<Row> kernels;
    kernels.reserve(goals_.size());
    for (const Goal& goal : goals_) kernels.push_back(goal.row);
    return with_block(amended_, kernels, threads);
  }

  // Nothing if the variant does all that is asked, and breaks nothing else.
  std::string flaw_of(const Variant& variant, Fix& fix) const {
    if (!variant.built()) return first_error(variant.problem);
    for (const Row& row : kernel_rows(bench_.baseline(), {})) {
      const Function* twin = variant.twin(*row.function);
      std::string harm = harm_to(row, twin, matches_any(scope_.kernels, row.function->name));
      if (!harm.empty()) return harm;
      if (twin->unbounded != Unbounded::no && twin->stack.value > row.function->stack.value)
        add_once(
            fix.conditions,
            formatted(
                "The stack of {} has no bound, and its frames grow: the stack limit may have to grow too.",
                twin->name.brief()));
    }
    for (const Row& row : named_) {
      const Function& twin = *variant.twin(*row.function);
      const Verdict verdict = judge(make_row(twin, row.gpu), *fix.launch);
      if (verdict.outcome == Outcome::fails)
        return formatted("it still fails on {}: {}", verdict.limits.front().name,
                         verdict.limits.front().lines.front());
      add_raised_bounds(*row.function, *fix.launch, fix.conditions);
      if (verdict.outcome == Outcome::ok) continue;
      if (twin.finality != Finality::final) return "it cannot be confirmed: " + verdict.headline;
      add_once(fix.conditions, formatted("The launch is not certain: {}.", verdict.headline));
    }
    return "";
  }

  SpillLoad new_spills(const KernelDiff& kernel) {
    return added_spills(spills_with_callees(*kernel.before.function, evidence_),
                        spills_with_callees(*kernel.after.function, evidence_));
  }

  void add_cost(Fix& fix, const Variant& variant) {
    for (const KernelDiff& kernel : fix.impact.kernels) {
      if (const SpillLoad added = new_spills(kernel); added.weight > fix.new_spills.weight)
        fix.new_spills = added;
    }
    fix.cost = fix.new_spills.weight + cost_of_edit * std::ssize(variant.edits);
    for (const KernelDiff& kernel : fix.impact.others)
      fix.cost += cost_of_other_kernel + new_spills(kernel).weight;
    if (variant.can_change_rounding()) fix.cost += cost_of_rounding;
    if (std::ranges::any_of(variant.edits,
                            [](const Edit& edit) { return !edit.edits_source() && !edit.unit; }))
      fix.cost += cost_of_global_flag;
  }

  // A rewrite can free registers by moving an array to the stack, which is no spill but costs as much.
  static std::string new_local_data(const Fix& fix) {
    for (const KernelDiff& kernel : fix.impact.kernels) {
      const Change& stack = kernel.changes[Measure::stack];
      if (stack.after.value - stack.before.value >
          kernel.changes[Measure::spill_stores].after.value + register_step)
        return formatted("it moves data to the stack, which grows to {} bytes", grouped(stack.after.value));
    }
    return "";
  }

  void consider(const Variant& variant, Fix fix, bool must_keep_data_in_registers) {
    std::string flaw = flaw_of(variant, fix);
    if (flaw.empty()) {
      describe(fix, variant);
      if (must_keep_data_in_registers) flaw = new_local_data(fix);
    }
    if (!flaw.empty()) return reject(variant, std::move(flaw));
    add_cost(fix, variant);
    working_.push_back({&variant, std::move(fix)});
  }

  void reject(const Variant& variant, std::string reason) {
    repair_.rejected.push_back({summary_of(variant), std::move(reason)});
  }

  // Compiling for the host is the slowest step, so only those that would be offered go through it.
  void offer_best() {
    std::ranges::stable_sort(working_, {}, [](const Working& one) { return one.fix.cost; });
    std::vector<const Variant*> offered;
    size_t keeping_block = 0;
    for (auto& [variant, fix] : working_) {
      const auto original = [](const Variant* one) { return one->same_as != nullptr ? one->same_as : one; };
      const auto better = std::ranges::find_if(offered, [&, worse = variant](const Variant* other) {
        return original(other) == original(worse) || includes(worse->edits, other->edits);
      });
      std::string reason;
      Words notes;
      if (better != offered.end()) {
        reason = "it works, but no better than " + summary_of(**better);
      } else if (!fix.block && keeping_block == options_.most_fixes) {
        reason = "it works, but costs more (--all lists it)";
      } else if (!bench_.links_with_nvcc(*variant)) {
        reason =
            "it works, but your nvcc cannot link with -dlto: libnvvm.so is not in the toolkit's nvvm/lib64";
      } else {
        reason = first_error(bench_.objection(*variant, notes));
      }
      if (!reason.empty()) {
        reject(*variant, std::move(reason));
        continue;
      }
      offered.push_back(variant);
      keeping_block += static_cast<size_t>(!fix.block);
      fix.recipe = recipe_of(*variant);
      fix.recipe.notes = std::move(notes);
      fix.summary = summary_of(*variant) + (fix.summary.empty() ? "" : ", with " + fix.summary);
      repair_.fixes.push_back(std::move(fix));
    }
  }

  Workbench& bench_;
  const FixOptions& options_;
  Scope scope_;  // Without a launch or a pattern, it comes to name the kernels that break the link.
  std::vector<Row> named_;  // The kernels that the launch is for.
  Fix amended_;             // What every fix starts from.
  std::vector<Goal> goals_;
  std::vector<Working> working_;
  CubinEvidence evidence_{[] { return nullptr; }};
  Repair repair_;
};

}  // namespace

Repair find_fixes(Workbench& bench, const FixOptions& options) { return FixSearch(bench, options).run(); }

}  // namespace kernfit

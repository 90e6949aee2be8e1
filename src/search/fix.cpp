#include "search/fix.h"

#include <utility>

#include "analyze/check.h"
#include "analyze/launch_fixes.h"
#include "analyze/occupancy.h"
#include "analyze/verdict.h"
#include "load/cubin_evidence.h"
#include "search/fix_candidates.h"
#include "search/fix_cost.h"
#include "search/impact.h"
#include "search/side_effects.h"
#include "support/error.h"

namespace kernfit {
namespace {

using Clock = std::chrono::steady_clock;

struct Working {
  const Variant* variant;  // A draft, until it is confirmed.
  const Variant* code;     // The first draft with the same machine code.
  Fix launch;              // What it starts from.
  Fix fix;
  bool must_keep_data_in_registers = false;
  std::optional<std::string> objection;  // Empty once it is confirmed.
};

bool includes(const Edits& edits, const Edits& part) {
  return std::ranges::all_of(part, [&](const Edit& edit) { return std::ranges::count(edits, edit) != 0; });
}

std::string summary_of(const Variant& variant) { return joined(edit_texts(variant.edits), ", and "); }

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
    std::ranges::stable_sort(repair_.fixes, {}, rank_of);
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

  // The GPUs whose code a draft has, or else `all`.
  std::vector<const Gpu*> gpus_of(const Variant& variant, std::vector<const Gpu*> all) const {
    return variant.draft ? std::vector{hardest().gpu} : std::move(all);
  }

  // The goal with the most registers to shed.
  const Row& hardest() const {
    const auto excess = [](const Goal& goal) {
      const int64_t registers = goal.registers == 0 ? 0 : goal.row.function->registers.value - goal.registers;
      return std::pair(goal.row.gpu != nullptr, registers);
    };
    return std::ranges::max_element(goals_, {}, excess)->row;
  }

  void describe(Fix& fix, const Variant& variant) const {
    const Scope scope{gpus_of(variant, scope_.gpus), scope_.kernels};
    fix.rows = rows_of(variant, {.gpus = scope.gpus});
    fix.impact = impact_of(bench_.baseline(), variant, scope, fix.launch);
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
    if (!looser.empty()) add_once(batch, looser);
    std::vector<const Variant*> limits = drafts(batch);
    // Where one compile outlasts the whole time, the narrowest is still worth the wait.
    if (!limits.empty() && std::ranges::all_of(limits, &Variant::late))
      limits.front() = bench_.build({batch.front()}).front();
    for (const Variant* variant : limits)
      consider(*variant, variant->edits == looser ? within_bounds(looser) : amended_, false);
    const bool has_light_fix = std::ranges::any_of(working_, [&](Working& one) {
      return !one.fix.block && !one.fix.spills_heavily() && confirm(one) && !one.fix.spills_heavily();
    });
    if (!has_light_fix) {
      const bool has_any = !working_.empty();
      for (const Variant* variant : drafts(candidates.rewrites())) consider(*variant, amended_, has_any);
    }
    offer_best();
  }

  // Most candidates fail or lose, and one architecture is enough to show that.
  std::vector<const Variant*> drafts(const std::vector<Edits>& batch) {
    std::vector<Arch> archs;
    if (hardest().gpu != nullptr) archs = {hardest().function->module->arch};
    bench_.stop_at(deadline_);
    std::vector<const Variant*> variants = bench_.build(batch, archs);
    bench_.stop_at({});
    return variants;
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
    std::string harm =
        harm_of(bench_, variant, kernel_rows(bench_.baseline(), {.gpus = gpus_of(variant, {})}),
                {options_.rules, scope_.kernels, options_.launch}, fix.conditions);
    if (!harm.empty()) return harm;
    for (const Row& row : named_) {
      if (variant.draft && row.gpu != hardest().gpu) continue;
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

  // Works out its fix, or says why it is none.
  std::string assess(Working& one) {
    one.fix = one.launch;
    if (std::string flaw = flaw_of(*one.variant, one.fix); !flaw.empty()) return flaw;
    describe(one.fix, *one.variant);
    add_cost(one.fix, *one.variant, evidence_);
    return one.must_keep_data_in_registers ? new_local_data(one.fix) : "";
  }

  void consider(const Variant& variant, Fix launch, bool must_keep_data_in_registers) {
    if (variant.late) return repair_.unfinished.push_back(summary_of(variant));
    Working one{&variant, variant.original(), std::move(launch), {}, must_keep_data_in_registers};
    if (std::string flaw = assess(one); !flaw.empty()) return reject(variant, std::move(flaw));
    working_.push_back(std::move(one));
    std::ranges::stable_sort(working_, {}, [](const Working& each) { return rank_of(each.fix); });
  }

  void reject(const Variant& variant, std::string reason) {
    repair_.rejected.push_back({summary_of(variant), std::move(reason)});
  }

  // The other architectures and the host take longest, so only those that would be offered go through them.
  // Once the time is up, one more does if none has yet. The rest stay without a verdict.
  bool confirm(Working& one) {
    if (one.objection) return one.objection->empty();
    if (!bench_.links_with_nvcc(*one.variant)) {
      one.objection =
          "it works, but your nvcc cannot link with -dlto: libnvvm.so is not in the toolkit's nvvm/lib64";
      return false;
    }
    if (Clock::now() >= deadline_ && !std::exchange(may_overrun_, false)) return false;
    if (one.variant->draft) one.variant = bench_.build({one.variant->edits}).front();
    one.objection = assess(one);
    Words notes;
    if (one.objection->empty()) one.objection = first_error(bench_.objection(*one.variant, notes));
    if (!one.objection->empty()) return false;
    may_overrun_ = false;
    one.fix.recipe = recipe_of(*one.variant);
    one.fix.recipe.notes = std::move(notes);
    one.fix.summary = summary_of(*one.variant) + (one.fix.summary.empty() ? "" : ", with " + one.fix.summary);
    return true;
  }

  void offer_best() {
    std::vector<const Working*> offered;
    size_t keeping_block = 0;
    for (Working& one : working_) {
      const auto better = std::ranges::find_if(offered, [&](const Working* other) {
        return other->code == one.code || includes(one.variant->edits, other->variant->edits);
      });
      if (better != offered.end()) {
        reject(*one.variant, "it works, but no better than " + summary_of(*(*better)->variant));
      } else if (!one.fix.block && keeping_block == options_.most_fixes) {
        reject(*one.variant, "it works, but costs more (--all lists it)");
      } else if (confirm(one)) {
        offered.push_back(&one);
        keeping_block += static_cast<size_t>(!one.fix.block);
        repair_.fixes.push_back(one.fix);
      } else if (one.objection) {
        reject(*one.variant, *one.objection);
      } else {
        repair_.unfinished.push_back(summary_of(*one.variant));
      }
    }
  }

  Workbench& bench_;
  const FixOptions& options_;
  Scope scope_;  // Without a launch or a pattern, it comes to name the kernels that break the link.
  std::vector<Row> named_;  // The kernels that the launch is for.
  Fix amended_;             // What every fix starts from.
  std::vector<Goal> goals_;
  std::vector<Working> working_;  // The best first.
  Clock::time_point deadline_ = Clock::now() + options_.budget;
  bool may_overrun_ = true;
  CubinEvidence evidence_{[] { return nullptr; }};
  Repair repair_;
};

}  // namespace

Repair find_fixes(Workbench& bench, const FixOptions& options) { return FixSearch(bench, options).run(); }

}  // namespace kernfit

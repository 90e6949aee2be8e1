#include "analyze/check.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "analyze/policy.h"
#include "analyze/report.h"
#include "analyze/report_findings.h"
#include "analyze/verdict.h"
#include "support/format.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

// Code whose kernels could not be listed keeps a check from passing. It may hold one that --kernel names.
std::optional<Finding> describe_unjudged(const Program& program) {
  const std::vector<bool> alone = unread_alone(program);
  std::set<std::string> inputs;
  for (size_t i = 0; i < alone.size(); ++i) {
    if (alone[i]) inputs.insert(program.unread[i].place.input);
  }
  if (inputs.empty()) return std::nullopt;
  return Finding{
      .code = "not_judged",
      .message = formatted("Some code in {} is only PTX or LTO-IR, so its kernels were not judged.",
                           listed({inputs.begin(), inputs.end()})),
      .next_step = "Check the linked program. For PTX, give --gpu, with ptxas on PATH."};
}

Launch amended(Launch launch, const GivenLaunch& given) {
  if (given.has_block) launch.block = given.launch.block;
  if (given.launch.grid) launch.grid = given.launch.grid;
  if (given.launch.cluster) launch.cluster = given.launch.cluster;
  if (given.has_shared) launch.dynamic_shared = given.launch.dynamic_shared;
  launch.opt_in |= given.launch.opt_in;
  launch.cooperative |= given.launch.cooperative;
  launch.non_portable_cluster |= given.launch.non_portable_cluster;
  return launch;
}

Policy policy_with(const GivenLaunch& given, const Rules& rules, const Function& kernel, const Gpu* gpu) {
  Policy policy = policy_for(rules, kernel, gpu);
  if (given.has_block) policy.launches = {kernel.module->jit_launch.value_or(given.launch)};
  for (Launch& launch : policy.launches) launch = amended(launch, given);
  return policy;
}

void judge_budgets(Verdict& verdict, const Amounts& budget) {
  if (std::ranges::none_of(budget, &std::optional<int64_t>::has_value)) return;
  const PerMeasure<Figure> figures = measure(verdict.row);
  const bool is_final = verdict.row.function->finality == Finality::final;
  // One limit stands for them all, with the lines of those that decide it.
  Limit all{.name = "budget"};
  for (const MeasureInfo& each : measures) {
    if (!budget[each.measure]) continue;
    Limit one = judge_budget(each.measure, figures[each.measure], *budget[each.measure], is_final);
    if (one.outcome < all.outcome) {
      all = std::move(one);
    } else if (one.outcome == all.outcome && one.outcome != Outcome::ok) {
      all.lines.push_back(one.lines.front());
    }
  }
  if (all.lines.empty()) all.lines = {"every figure is within it"};
  add_limit(verdict, std::move(all));
}

// A kernel with no launch has a verdict only where it does not pass its budgets.
std::vector<Verdict> judge_row(const Row& row, const Policy& policy) {
  std::vector<Verdict> verdicts;
  verdicts.reserve(policy.launches.size());
  for (const Launch& launch : policy.launches)
    judge_budgets(verdicts.emplace_back(judge(row, launch)), policy.budget);
  if (!verdicts.empty()) return verdicts;
  Verdict verdict{.row = row, .register_path = {row.function->name}, .has_launch = false};
  judge_budgets(verdict, policy.budget);
  if (verdict.outcome != Outcome::ok) verdicts.push_back(std::move(verdict));
  return verdicts;
}

// A program need not launch all its kernels, so those that a recording lacks are no cause for doubt.
Finding describe_unlaunched(const std::map<std::string_view, Name>& kernels, const Rules& rules) {
  const bool recorded = !rules.recorded.empty();
  Finding finding{.code = recorded ? "not_launched" : "no_launch",
                  .severity = recorded ? Severity::note : Severity::warning};
  std::vector<std::string> names;
  for (const auto& [mangled, name] : kernels) {
    finding.functions.push_back(name);
    names.emplace_back(name.brief());
  }
  const char* reason = "the input records no launch";
  finding.next_step = "Give --block, with --kernel to choose the kernels that it is for.";
  if (!rules.path.empty()) {
    reason = "no rule gives their launch";
    finding.next_step = formatted("In {}, give each a block, or give one in [defaults].", rules.path);
  }
  if (recorded) {
    reason = "the recorded run did not launch them";
    finding.next_step.clear();
  }
  finding.message = formatted("Not judged, as {}: {} ({}).", reason,
                              counted(static_cast<int64_t>(names.size()), "kernel"), listed(names));
  return finding;
}

}  // namespace

Check check_program(const Program& program, const Scope& scope, const GivenLaunch& given,
                    const Rules& rules) {
  Selection selection = select(program, scope, rules);
  std::erase_if(selection.rows, [](const Row& row) { return !row.function->is_kernel(); });
  sort_rows(selection.rows, SortKey::name);
  std::vector<std::vector<Verdict>> verdicts(selection.rows.size());
  parallel_for_small(verdicts.size(), [&](size_t i) {
    const Row& row = selection.rows[i];
    verdicts[i] = judge_row(row, policy_with(given, rules, *row.function, row.gpu));
  });
  Check check{.findings = program.findings, .errors = program.errors};
  check.verdicts.reserve(verdicts.size());
  std::map<std::string_view, Name> unlaunched;
  for (size_t i = 0; i < verdicts.size(); ++i) {
    const Name name = selection.rows[i].function->name;
    if (verdicts[i].empty() || !verdicts[i].front().has_launch) unlaunched.emplace(name.mangled(), name);
    std::ranges::move(std::exchange(verdicts[i], {}), std::back_inserter(check.verdicts));
  }
  for (const MissingCode& code : selection.missing) {
    const std::vector<Launch> launches = policy_with(given, rules, *code.kernel, code.gpu).launches;
    for (const Launch& launch : launches) check.verdicts.push_back(judge(code, launch));
    if (!launches.empty()) continue;
    unlaunched.emplace(code.kernel->name.mangled(), code.kernel->name);
    if (!rules.path.empty() && rules.recorded.empty())
      check.verdicts.emplace_back(judge(code, Launch())).has_launch = false;
  }
  std::ranges::stable_sort(check.verdicts, {}, &Verdict::outcome);
  if (!unlaunched.empty()) check.findings.push_back(describe_unlaunched(unlaunched, rules));
  for (const auto& finding :
       {describe_unjudged(program),
        scope.kernels.empty() ? describe_absent_launches(rules, program) : std::nullopt}) {
    if (finding) check.findings.push_back(*finding);
  }
  return check;
}

Outcome overall_outcome(const Check& check) {
  Outcome outcome = check.verdicts.empty() ? Outcome::unknown : check.verdicts.front().outcome;
  for (const Finding& finding : check.findings) {
    if (finding.severity == Severity::error) outcome = Outcome::fails;
    if (finding.code == "not_judged" || finding.code == "no_launch")
      outcome = std::min(outcome, Outcome::unknown);
  }
  return outcome;
}

}  // namespace kernfit

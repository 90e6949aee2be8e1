#include "analyze/policy.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "analyze/signatures.h"
#include "support/error.h"

namespace kernfit {
namespace {

constexpr DriverError over_budget{0, "", "it is over its budget"};

void adopt(Amounts& amounts, const Amounts& overriding) {
  for (const MeasureInfo& each : measures) {
    if (overriding[each.measure]) amounts[each.measure] = overriding[each.measure];
  }
}

bool applies_to(const KernelRule& rule, const Gpu* gpu) {
  return rule.gpus.empty() || std::ranges::any_of(rule.gpus, [&](const Gpu* named) {
           // A bare capability stands for all of its cards.
           return gpu != nullptr &&
                  (named == gpu || (named->limits == gpu->limits && !(named->is_card() && gpu->is_card())));
         });
}

void add_recorded(const RecordedLaunches& recorded, Name kernel, Policy& policy) {
  const auto found = recorded.find(kernel.stable());
  if (found == recorded.end()) return;
  const std::string_view own = kernel.unit();
  // Two files may each have a private kernel of this name. If none is this one's file, it was renamed.
  const bool file_known = std::ranges::count(found->second, own, &SavedLaunch::unit) != 0;
  for (const auto& [unit, launch] : found->second) {
    if (!file_known || unit == own) policy.launches.push_back(launch);
  }
}

std::unordered_set<Name> stable_kernel_names(const Program& program) {
  std::unordered_set<Name> names;
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (function.is_kernel()) names.insert(function.name.stable());
    }
  }
  return names;
}

Figure unbounded_figure(const Function& kernel) {
  // These two say what the input lacks, and nothing of the kernel.
  if (kernel.unbounded == Unbounded::missing_callee || kernel.unbounded == Unbounded::undecoded_calls)
    return {};
  if (kernel.unbounded != Unbounded::no) return Figure::exact(1);
  return kernel.stack_bounded() == true ? Figure::exact(0) : Figure();
}

}  // namespace

Selection select(const Program& program, const Scope& scope, const Rules& rules) {
  Selection selection = select(program, scope);
  if (!scope.gpus.empty()) return selection;
  std::vector<Row>& rows = selection.rows;
  std::set<std::pair<size_t, const Capability*>> judged;
  size_t noted = 0;
  for (const KernelRule& rule : rules.kernels) {
    if (rule.gpus.empty()) continue;
    for (const Row& row : std::span(rows).subspan(std::exchange(noted, rows.size())))
      judged.emplace(row.function->name.hash(), row.gpu != nullptr ? row.gpu->limits : nullptr);
    for (const Row& row : select(program, {rule.gpus, rule.patterns}).rows) {
      const Name name = row.function->name;
      if (!judged.contains({name.hash(), row.gpu->limits}) && matches_any(scope.kernels, name))
        rows.push_back(row);
    }
  }
  return selection;
}

Policy policy_for(const Rules& rules, const Function& kernel, const Gpu* gpu) {
  Policy policy{.budget = rules.defaults.budget, .allowance = rules.defaults.allowance};
  for (const KernelRule& rule : rules.kernels) {
    if (!applies_to(rule, gpu) || !matches_any(rule.patterns, kernel.name)) continue;
    if (rule.launch) policy.launches.push_back(*rule.launch);
    adopt(policy.budget, rule.budget);
    adopt(policy.allowance, rule.allowance);
  }
  // A JIT cache has many kernels of one name, and knows the launch of each.
  if (!rules.recorded.empty() && !kernel.module->jit_launch)
    add_recorded(rules.recorded, kernel.name, policy);
  if (policy.launches.empty() && kernel.module->jit_launch) policy.launches = {*kernel.module->jit_launch};
  if (policy.launches.empty() && rules.defaults.launch) policy.launches = {*rules.defaults.launch};
  std::ranges::sort(policy.launches);
  policy.launches.erase(std::unique(policy.launches.begin(), policy.launches.end()), policy.launches.end());
  return policy;
}

PerMeasure<Figure> measure(const Row& row) {
  const Function& kernel = *row.function;
  const Certainty derived = kernel.registers.is_exact() ? Certainty::exact : Certainty::estimate;
  PerMeasure<Figure> figures{};
  if (const std::optional<int> block = row.largest_block()) figures[Measure::max_block] = {*block, derived};
  if (row.occupancy) figures[Measure::occupancy] = {row.occupancy->percent(), derived};
  figures[Measure::unbounded] = unbounded_figure(kernel);
  figures[Measure::spill_stores] = kernel.total_spill_stores;
  figures[Measure::spill_loads] = kernel.total_spill_loads;
  figures[Measure::stack] = kernel.stack;
  figures[Measure::registers] = kernel.registers;
  figures[Measure::static_shared] = kernel.static_shared;
  figures[Measure::code_size] = kernel.code_size;
  return figures;
}

Limit judge_budget(Measure which, Figure figure, int64_t budget, bool is_final) {
  const bool over = figure.known() && worsening(which, budget, figure.value) > 0;
  Limit limit{.name = "budget", .error = &over_budget};
  const char* standing = "within";
  if (over && figure.proven()) {
    limit.outcome = Outcome::fails;
    standing = info(which).more_is_better ? "below" : "over";
  } else if (!figure.is_exact() || !is_final) {
    limit.outcome = Outcome::unknown;
    standing = "not known to be within";
  }
  limit.lines = {formatted("{}: {}, {} its budget of {}", info(which).title, measure_text(which, figure),
                           standing, measure_text(which, Figure::exact(budget)))};
  return limit;
}

void require_rule_matches(const Rules& rules, const std::vector<const Program*>& programs) {
  for (const KernelRule& rule : rules.kernels) {
    for (size_t i = 0; i < rule.patterns.size(); ++i) {
      const Pattern& pattern = rule.patterns[i];
      const auto has_match = [&](const Program* program) {
        return unmatched_pattern(*program, {pattern}) == nullptr;
      };
      if (rule.optional || std::ranges::any_of(programs, has_match)) continue;
      at_place([&] { return formatted("{}:{}", rules.path, rule.lines[i]); },
               [&] { require_matches(*programs.back(), {pattern}); });
    }
  }
}

void follow_signatures(RecordedLaunches& recorded, const Program& program) {
  if (recorded.empty()) return;
  std::unordered_set<Name> launched;
  for (const auto& [name, launches] : recorded) launched.insert(name);
  for (const auto& [was, now] : changed_signatures(launched, stable_kernel_names(program)))
    recorded[now] = std::move(recorded.extract(was).mapped());
}

std::optional<Finding> describe_absent_launches(const Rules& rules, const Program& program) {
  if (rules.recorded.empty()) return std::nullopt;
  const std::unordered_set<Name> present = stable_kernel_names(program);
  Finding finding{.code = "launches_absent",
                  .next_step = "They may be in a library that the program loads: give that as an input too."};
  int64_t launches = 0;
  for (const auto& [name, shapes] : rules.recorded) {
    if (present.contains(name)) continue;
    launches += static_cast<int64_t>(shapes.size());
    finding.functions.push_back(name);
  }
  if (launches == 0) return std::nullopt;
  std::ranges::sort(finding.functions, {}, &Name::mangled);
  std::vector<std::string> names;
  names.reserve(finding.functions.size());
  for (const Name name : finding.functions) names.push_back(name.brief());
  finding.message = formatted("Not judged, as the input lacks their kernels: {} of {} ({}).",
                              counted(launches, "saved launch"),
                              counted(static_cast<int64_t>(names.size()), "kernel"), listed(names));
  return finding;
}

}  // namespace kernfit

#include "analyze/check.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "analyze/report.h"
#include "analyze/report_findings.h"
#include "analyze/verdict.h"
#include "support/format.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

// Code whose kernels could not be listed keeps a check of every kernel from passing.
std::optional<Finding> describe_unjudged(const Program& program) {
  std::set<uint64_t> read_bundles;
  std::set<std::string_view> linked_files;
  for (const Module& module : program.modules) {
    read_bundles.insert(module.place.bundle);
    if (module.linkage != Linkage::relocatable) linked_files.insert(module.place.file);
  }
  std::set<std::string> inputs;
  for (const UnreadCode& code : program.unread) {
    const bool linked_since = code.relocatable && linked_files.contains(code.place.file);
    if (!read_bundles.contains(code.place.bundle) && !linked_since && code.kind != CodeKind::cubin)
      inputs.insert(code.place.input);
  }
  if (inputs.empty()) return std::nullopt;
  return Finding{
      .code = "not_judged",
      .message = formatted("Some code in {} is only PTX or LTO-IR, so its kernels were not judged.",
                           listed({inputs.begin(), inputs.end()})),
      .next_step = "Check the linked program. For PTX, give --gpu, with ptxas on PATH."};
}

Launch amended(Launch recorded, const Launch& given, bool has_block) {
  if (has_block) recorded.block = given.block;
  if (given.grid) recorded.grid = given.grid;
  if (given.cluster) recorded.cluster = given.cluster;
  if (given.dynamic_shared != 0) recorded.dynamic_shared = given.dynamic_shared;
  recorded.cooperative |= given.cooperative;
  recorded.non_portable_cluster |= given.non_portable_cluster;
  return recorded;
}

Finding describe_unknown_launches(const std::map<std::string_view, Name>& kernels) {
  Finding finding{.code = "no_launch",
                  .next_step = "Give --block, with --kernel to choose the kernels that it is for."};
  std::vector<std::string> names;
  for (const auto& [mangled, name] : kernels) {
    finding.functions.push_back(name);
    names.emplace_back(name.brief());
  }
  finding.message = formatted("Not judged, as the input records no launch: {} ({}).",
                              counted(static_cast<int64_t>(names.size()), "kernel"), listed(names));
  return finding;
}

}  // namespace

void sort_verdicts(std::vector<Verdict>& verdicts) {
  std::ranges::stable_sort(verdicts, {}, &Verdict::outcome);
}

Check check_launches(const Program& program, const Scope& scope, const LaunchesOf& launches_of) {
  Selection selection = select(program, scope);
  std::erase_if(selection.rows, [](const Row& row) { return !row.function->is_kernel(); });
  sort_rows(selection.rows, SortKey::name);
  std::vector<std::vector<Verdict>> verdicts(selection.rows.size());
  parallel_for_small(verdicts.size(), [&](size_t i) {
    for (const Launch& launch : launches_of(*selection.rows[i].function))
      verdicts[i].push_back(judge(selection.rows[i], launch));
  });
  Check check{.findings = program.findings, .errors = program.errors};
  check.verdicts.reserve(verdicts.size());
  for (std::vector<Verdict>& some : verdicts) std::ranges::move(some, std::back_inserter(check.verdicts));
  for (const MissingCode& code : selection.missing) {
    for (const Launch& launch : launches_of(*code.kernel)) check.verdicts.push_back(judge(code, launch));
  }
  sort_verdicts(check.verdicts);
  if (scope.kernels.empty()) {
    if (std::optional<Finding> finding = describe_unjudged(program))
      check.findings.push_back(std::move(*finding));
  }
  return check;
}

Check check_given_or_recorded(const Program& program, const Scope& scope, const Launch& given,
                              bool has_block) {
  std::mutex mutex;
  std::map<std::string_view, Name> without_launch;
  Check check = check_launches(program, scope, [&](const Function& kernel) -> std::vector<Launch> {
    if (kernel.module->jit_launch) return {amended(*kernel.module->jit_launch, given, has_block)};
    if (has_block) return {given};
    const std::scoped_lock lock(mutex);
    without_launch.emplace(kernel.name.mangled(), kernel.name);
    return {};
  });
  if (!without_launch.empty()) check.findings.push_back(describe_unknown_launches(without_launch));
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

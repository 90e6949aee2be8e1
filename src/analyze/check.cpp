#include "analyze/check.h"

#include <algorithm>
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

Outcome overall_outcome(const Check& check) {
  Outcome outcome = check.verdicts.empty() ? Outcome::unknown : check.verdicts.front().outcome;
  for (const Finding& finding : check.findings) {
    if (finding.severity == Severity::error) outcome = Outcome::fails;
    if (finding.code == "not_judged") outcome = std::min(outcome, Outcome::unknown);
  }
  return outcome;
}

}  // namespace kernfit

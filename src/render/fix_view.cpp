#include "render/fix_view.h"

#include "render/check_view.h"
#include "render/diff_view.h"
#include "render/recipe_view.h"
#include "render/report_view.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_kernels = 3;
constexpr size_t most_rejected = 4;

std::string result_line(const KernelDiff& kernel, bool name_it) {
  const auto figure = [&](Measure measure) { return measure_text(measure, kernel.changes[measure].after); };
  std::string line =
      name_it ? formatted("{} ({}): ", kernel.row().function->name.brief(), target_name(kernel.row())) : "";
  append(line, "{} registers, {} bytes of stack, {} occupancy", figure(Measure::registers),
         figure(Measure::stack), figure(Measure::occupancy));
  if (kernel.changes[Measure::static_shared].trend != Trend::same)
    append(line, ", {} bytes of static shared memory", figure(Measure::static_shared));
  return line;
}

Fact spill_fact(const Fix& fix) {
  const SpillLoad& spills = fix.new_spills;
  if (spills.weight == 0) return {"new spills", {"none"}};
  std::string line = counted(spills.bytes, "byte") + " of stores and loads";
  if (spills.in_loops)
    append(line, ", {} in loops", *spills.in_loops == 0 ? "none" : grouped(*spills.in_loops));
  if (!spills.in_loops) line += ", perhaps in loops";
  if (fix.spills_heavily()) line += ": heavy, so time it";
  return {"new spills", {line}, fix.spills_heavily() ? Tone::bad : Tone::warning};
}

void add_fix(Document& document, const Fix& fix, size_t number, bool all) {
  document.emplace_back(
      Heading{formatted("{}. {}{}", number, fix.summary, fix.conditions.empty() ? "" : " (conditional)"),
              fix.spills_heavily() ? Tone::warning : Tone::good});
  Facts facts;
  if (!fix.launch_changes.empty()) facts.push_back({"launch", fix.launch_changes});
  if (!fix.conditions.empty()) facts.push_back({"check", fix.conditions, Tone::warning});
  const std::vector<KernelDiff>& kernels = fix.impact.kernels;
  const size_t shown = all ? kernels.size() : std::min(kernels.size(), most_kernels);
  Fact result{"result"};
  for (size_t i = 0; i < shown; ++i) result.lines.push_back(result_line(kernels[i], kernels.size() > 1));
  if (shown < kernels.size())
    result.lines.push_back("and " + counted(static_cast<int64_t>(kernels.size() - shown), "more kernel"));
  facts.push_back(std::move(result));
  facts.push_back(spill_fact(fix));
  if (!fix.impact.others.empty()) facts.push_back({"also changes", other_kernel_lines(fix.impact.others)});
  add_recipe(document, std::move(facts), fix.recipe);
}

void add_problem(Document& document, const Repair& repair) {
  if (!repair.link_problem.empty()) {
    document.emplace_back(Heading{repair.link_problem, Tone::bad});
    return;
  }
  if (repair.verdicts.empty()) return;
  // The fixes take the place of the verdict's own advice.
  Verdict worst = repair.verdicts.front();
  if (!repair.fixes.empty())
    std::erase_if(worst.limits, [](const Limit& limit) { return limit.outcome == Outcome::ok; });
  for (Limit& limit : worst.limits) {
    if (!repair.fixes.empty()) limit.next_step.clear();
    if (limit.name == "code") limit.next_step += " --add-arch does that here.";
  }
  add_verdict(document, worst);
  const auto failures = std::ranges::count(repair.verdicts, Outcome::fails, &Verdict::outcome);
  if (failures > 1)
    document.emplace_back(Paragraph{
        formatted("{} of {} launches fail. Each fix is for all of them.", failures, repair.verdicts.size())});
  if (worst.outcome == Outcome::ok) document.emplace_back(Paragraph{"There is nothing to fix."});
}

void fix_fields(const Fix& fix, Record& record) {
  record.text("summary", fix.summary);
  record.number("block", fix.block);
  record.flag("verified", fix.conditions.empty());
  record.texts("conditions", {fix.conditions.begin(), fix.conditions.end()});
  record.texts("launch_changes", {fix.launch_changes.begin(), fix.launch_changes.end()});
  if (fix.launch) record.record("launch", [&](Record& fields) { launch_fields(*fix.launch, fields); });
  recipe_fields(fix.recipe, record);
  record.number("new_spills", fix.new_spills.bytes);
  record.number("new_spills_in_loops", fix.new_spills.in_loops);
  record.flag("spills_heavily", fix.spills_heavily());
  impact_fields(fix.impact, fix.rows, record);
}

}  // namespace

Document fix_document(const Repair& repair, bool all) {
  Document document;
  add_problem(document, repair);
  for (size_t i = 0; i < repair.fixes.size(); ++i) add_fix(document, repair.fixes[i], i + 1, all);
  if (repair.is_needed() && repair.fixes.empty()) {
    document.emplace_back(Heading{
        repair.rejected.empty() ? "No fix found: no change of inlining, registers or block size bears on this"
                                : "No fix found",
        Tone::bad});
  }
  const size_t shown =
      all || repair.fixes.empty() ? repair.rejected.size() : std::min(repair.rejected.size(), most_rejected);
  Fact tried{"also tried", {}, Tone::faint};
  if (repair.fixes.empty()) tried.label = "tried";
  for (size_t i = 0; i < shown; ++i)
    tried.lines.push_back(formatted("{}: {}", repair.rejected[i].summary, repair.rejected[i].reason));
  if (shown < repair.rejected.size())
    tried.lines.push_back(formatted("and {} more (--all lists them)", repair.rejected.size() - shown));
  if (!tried.lines.empty()) document.emplace_back(Facts{std::move(tried)});
  return document;
}

RecordList fix_records(const Repair& repair) {
  return {"fixes", repair.fixes.size(),
          [&](size_t i, Record& record) { fix_fields(repair.fixes[i], record); },
          [&](Record& record) {
            record.each("launches", repair.verdicts, verdict_fields);
            record.text("link_problem", repair.link_problem);
            record.each("rejected", repair.rejected, [](const Rejection& rejection, Record& fields) {
              fields.text("summary", rejection.summary);
              fields.text("reason", rejection.reason);
            });
          }};
}

}  // namespace kernfit

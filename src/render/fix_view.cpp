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

std::vector<std::string> result_lines(const std::vector<KernelDiff>& kernels) {
  std::vector<std::string> lines = kernel_labels(kernels);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const PerMeasure<Change>& changes = kernels[i].changes;
    const auto figure = [&](Measure measure) { return measure_text(measure, changes[measure].after); };
    if (kernels.size() == 1) lines[i].clear();
    append(lines[i], "{} registers, {} bytes of stack, {} occupancy", figure(Measure::registers),
           figure(Measure::stack), figure(Measure::occupancy));
    if (changes[Measure::static_shared].trend != Trend::same)
      append(lines[i], ", {} bytes of static shared memory", figure(Measure::static_shared));
  }
  return lines;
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
  add_fact(facts, "launch", fix.launch_changes);
  add_fact(facts, "check", fix.conditions, Tone::warning);
  const size_t most = all ? SIZE_MAX : most_kernels;
  add_fact(facts, "result", first_few(result_lines(fix.impact.kernels), most));
  facts.push_back(spill_fact(fix));
  add_fact(facts, "also changes", first_few(other_kernel_lines(fix.impact.others), most));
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

const char* no_fix_heading(const Repair& repair) {
  if (!repair.unfinished.empty()) return "No fix found in the time given";
  return repair.rejected.empty()
             ? "No fix found: no change of inlining, registers or block size bears on this"
             : "No fix found";
}

Facts other_attempts(const Repair& repair, bool all) {
  std::vector<std::string> tried;
  tried.reserve(repair.rejected.size());
  for (const auto& [summary, reason] : repair.rejected) tried.push_back(formatted("{}: {}", summary, reason));
  const size_t most = all || repair.fixes.empty() ? SIZE_MAX : most_rejected;
  Facts facts;
  add_fact(facts, repair.fixes.empty() ? "tried" : "also tried", first_few(tried, most), Tone::faint);
  std::vector<std::string> unfinished = first_few(repair.unfinished, most);
  if (!unfinished.empty())
    unfinished.emplace_back("--time SECONDS gives more, and what is compiled stays in the cache.");
  add_fact(facts, "no time for", std::move(unfinished), Tone::warning);
  return facts;
}

void fix_fields(const Fix& fix, bool flat, Record& record) {
  record.text("summary", fix.summary);
  record.number("block", fix.block);
  record.flag("verified", fix.conditions.empty());
  record.texts("conditions", {fix.conditions.begin(), fix.conditions.end()});
  record.texts("launch_changes", {fix.launch_changes.begin(), fix.launch_changes.end()});
  if (fix.launch) record.record("launch", [&](Record& fields) { launch_fields(*fix.launch, fields); });
  if (flat) {
    record.text("flags", joined(flag_lines(fix.recipe.flags), "; "));
  } else {
    recipe_fields(fix.recipe, record);
  }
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
    document.emplace_back(Heading{no_fix_heading(repair), Tone::bad});
  }
  if (Facts facts = other_attempts(repair, all); !facts.empty()) document.emplace_back(std::move(facts));
  return document;
}

RecordList fix_records(const Repair& repair, bool flat) {
  return {"fixes", repair.fixes.size(),
          [&repair, flat](size_t i, Record& record) { fix_fields(repair.fixes[i], flat, record); },
          [&](Record& record) {
            record.each("launches", repair.verdicts, verdict_fields);
            record.text("link_problem", repair.link_problem);
            record.each("rejected", repair.rejected, [](const Rejection& rejection, Record& fields) {
              fields.text("summary", rejection.summary);
              fields.text("reason", rejection.reason);
            });
            record.texts("unfinished", {repair.unfinished.begin(), repair.unfinished.end()});
          }};
}

}  // namespace kernfit

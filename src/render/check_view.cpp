#include "render/check_view.h"

#include <algorithm>

#include "render/report_view.h"
#include "support/distinct_names.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_explained = 3;

Tone tone_of(Outcome outcome) {
  if (outcome == Outcome::unknown) return Tone::warning;
  return outcome == Outcome::ok ? Tone::good : Tone::bad;
}

std::string word_for(Outcome outcome) {
  if (outcome == Outcome::unknown) return "UNKNOWN";
  return outcome == Outcome::ok ? "launches" : "FAILS";
}

std::string gpu_name(const Verdict& verdict) {
  return verdict.row.gpu != nullptr ? verdict.row.gpu->name : verdict.row.module().arch.name();
}

Table verdict_table(std::span<const Verdict> verdicts) {
  Table table{.columns = {{"kernel", Column::name},
                          {"gpu", Column::text},
                          {"launch", Column::text},
                          {"verdict", Column::text},
                          {"max block"},
                          {"why", Column::prose},
                          {"input", Column::name}}};
  const auto names =
      distinct_names_of(verdicts, [](const Verdict& verdict) { return verdict.row.function->name; });
  for (const Verdict& verdict : verdicts) {
    const std::string why = verdict.outcome == Outcome::fails
                                ? formatted("{}: {}", verdict.limits.front().name, verdict.headline)
                                : verdict.headline;
    table.rows.push_back({{names[table.rows.size()]},
                          {gpu_name(verdict)},
                          {verdict.has_launch ? launch_text(verdict.launch) : ""},
                          {word_for(verdict.outcome), tone_of(verdict.outcome)},
                          block_cell(verdict.row),
                          {why},
                          {verdict.row.module().place.input}});
  }
  table.drop_if_uniform("launch");
  table.drop_if_uniform("input");
  return table;
}

void add_verdict_on(const std::string& subject, Document& document, const Verdict& verdict) {
  const Row& row = verdict.row;
  document.emplace_back(
      Heading{formatted("{}{} {}: {}", subject, row.gpu != nullptr ? " on " + row.gpu->title() : "",
                        word_for(verdict.outcome), verdict.headline),
              tone_of(verdict.outcome)});
  Facts facts;
  std::vector<std::string> steps;
  for (const Limit& limit : verdict.limits) {
    Fact fact{std::string(limit.name), limit.lines, tone_of(limit.outcome)};
    std::erase(fact.lines, verdict.headline);
    if (!fact.lines.empty()) facts.push_back(std::move(fact));
    if (!limit.next_step.empty()) steps.push_back(limit.next_step);
  }
  if (!facts.empty()) document.emplace_back(std::move(facts));
  if (!steps.empty()) document.emplace_back(Paragraph{joined(steps, " "), Tone::plain, true});
}

}  // namespace

std::string launch_text(const Launch& launch) {
  std::string text = "block " + launch.block.text();
  if (launch.grid) append(text, ", grid {}", launch.grid->text());
  if (launch.cluster) append(text, ", cluster {}", launch.cluster->text());
  if (launch.dynamic_shared != 0) append(text, ", {} shared", grouped(launch.dynamic_shared));
  return launch.cooperative ? text + ", cooperative" : text;
}

void add_verdict(Document& document, const Verdict& verdict) {
  add_verdict_on(verdict.row.function->name.brief(), document, verdict);
}

Document check_document(const Check& check, size_t most_rows) {
  const std::span<const Verdict> verdicts = check.verdicts;
  const auto count = [&](Outcome outcome) {
    return std::ranges::count(verdicts, outcome, &Verdict::outcome);
  };
  const bool several_inputs = std::ranges::any_of(verdicts, [&](const Verdict& verdict) {
    return verdict.row.module().place.input != verdicts[0].row.module().place.input;
  });
  // Doubts tend to share their reason, so one of them is enough.
  const auto worth_explaining =
      static_cast<size_t>(count(Outcome::fails) + std::min<ptrdiff_t>(count(Outcome::unknown), 1));
  const size_t explained = verdicts.size() == 1 ? 1 : std::min(worth_explaining, most_explained);

  Document document;
  std::vector<Name> names;
  for (const Verdict& verdict : verdicts.first(explained)) names.push_back(verdict.row.function->name);
  const std::vector<std::string> subjects = distinct_headings(names);
  for (size_t i = 0; i < explained; ++i) {
    const std::string& input = verdicts[i].row.module().place.input;
    add_verdict_on(subjects[i] + (several_inputs ? " in " + input : ""), document, verdicts[i]);
  }
  const std::span<const Verdict> others = verdicts.subspan(explained);
  if (!others.empty()) document.emplace_back(verdict_table(others.first(std::min(others.size(), most_rows))));
  if (verdicts.empty()) document.emplace_back(Heading{"No kernel to judge.", Tone::warning});
  add_findings(document, check.findings);
  if (verdicts.size() > 1) {
    std::string summary = formatted(
        "{}: {} fail, {} unknown, {} ok", counted(static_cast<int64_t>(verdicts.size()), "launch"),
        grouped(count(Outcome::fails)), grouped(count(Outcome::unknown)), grouped(count(Outcome::ok)));
    if (others.size() > most_rows)
      append(summary, "; {} not listed (--all lists them)",
             grouped(static_cast<int64_t>(others.size() - most_rows)));
    document.emplace_back(Paragraph{summary});
  }
  return document;
}

void verdict_fields(const Verdict& verdict, Record& record) {
  const Row& row = verdict.row;
  record.text("name", row.function->name.mangled());
  record.text("demangled", row.function->name.demangled());
  record.text("gpu", gpu_name(verdict));
  record.text("arch", row.module().arch.name());
  record.text("input", row.module().place.input);
  record.text("verdict", to_text(verdict.outcome));
  record.text("error", verdict.error != nullptr ? verdict.error->name : "");
  record.text("summary", verdict.headline);
  record.number("registers",
                row.max_threads_by_registers ? row.function->registers.optional() : std::nullopt);
  record.number("blocks_per_sm", verdict.blocks_per_sm);
  record.number("max_threads", row.max_threads);
  record.number("max_threads_by_registers", row.max_threads_by_registers);
  record.texts("register_path", mangled_names(verdict.register_path));
  launch_fields(verdict.launch, record, verdict.has_launch);
  record.each("limits", verdict.limits, [](const Limit& limit, Record& fields) {
    fields.text("name", limit.name);
    fields.text("verdict", to_text(limit.outcome));
    fields.texts("details", {limit.lines.begin(), limit.lines.end()});
    fields.text("next_step", limit.next_step);
  });
}

RecordList check_records(const Check& check) {
  return {"launches", check.verdicts.size(),
          [&](size_t i, Record& record) { verdict_fields(check.verdicts[i], record); },
          [&](Record& record) {
            record.each("findings", check.findings, finding_fields);
            record.texts("errors", {check.errors.begin(), check.errors.end()});
          }};
}

}  // namespace kernfit

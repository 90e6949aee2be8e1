#include "render/whatif_view.h"

#include <map>
#include <set>

#include "render/diff_view.h"
#include "render/recipe_view.h"
#include "render/report_view.h"
#include "support/distinct_names.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t most_explained = 3;

size_t few_of(size_t most_rows) { return most_rows == SIZE_MAX ? SIZE_MAX : most_explained; }

std::string title_of(const Trial& trial) { return listed(trial.recipe.edits); }

std::string failure_of(const Trial& trial) {
  if (trial.state == VariantState::refused) return "cannot be made";
  return trial.state == VariantState::link_fails ? "breaks the link" : "cannot be built";
}

Heading heading_of(const Trial& trial) {
  if (trial.state != VariantState::built)
    return {formatted("{} {}", title_of(trial), failure_of(trial)), Tone::bad};
  if (trial.had_no_effect()) return {title_of(trial) + " had no effect", Tone::warning};
  if (!trial.impact.compares_code) return {title_of(trial) + " lets the link succeed", Tone::good};
  std::map<std::string_view, Name> changed;
  for (const KernelDiff& kernel : trial.impact.kernels) {
    const Name name = kernel.row().function->name;
    if (kernel.status != Status::unchanged) changed.emplace(name.demangled(), name);
  }
  if (changed.empty()) {
    return {formatted("{}: identical machine code{}", title_of(trial),
                      trial.impact.others.empty()
                          ? ""
                          : " for " + trial.impact.kernels.front().row().function->name.brief())};
  }
  return {formatted(
      "{} changes {}", title_of(trial),
      changed.size() == 1 ? changed.begin()->second.brief() : counted(std::ssize(changed), "kernel"))};
}

void add_hidden(Document& document, size_t rows, size_t most_rows) {
  if (rows > most_rows)
    document.emplace_back(Paragraph{
        formatted("{} more not listed (--all lists them)", grouped(static_cast<int64_t>(rows - most_rows))),
        Tone::faint});
}

std::vector<std::string> reasons_of(const KernelDiff& kernel) {
  std::vector<std::string> lines = kernel.failures;
  if (!kernel.on_both_sides()) lines.emplace_back("it is gone from this build");
  if (kernel.identical_code == true) lines.emplace_back("identical machine code");
  std::ranges::copy(kernel.causes, std::back_inserter(lines));
  if (!kernel.doubt.empty()) lines.push_back(kernel.doubt);
  return lines;
}

void add_kernels(Document& document, const std::vector<KernelDiff>& all, size_t most_rows) {
  if (all.empty()) return;
  const auto kernels = std::span(all).first(std::min(all.size(), most_rows));
  Table table = impact_table("kernel");
  Facts reasons;
  std::set<std::string> explained;  // The other architectures of a kernel tend to repeat its story.
  const auto name_of = [](const KernelDiff& kernel) { return kernel.row().function->name; };
  const auto names = distinct_names_of(kernels, name_of);
  const auto labels = distinct_names_of(kernels, name_of, 32);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const KernelDiff& kernel = kernels[i];
    const Name name = name_of(kernel);
    add_impact_row(table, names[i], kernel);
    const bool has_room = explained.size() < few_of(most_rows);
    if (has_room && explained.emplace(name.mangled()).second)
      add_fact(reasons, kernels.size() == 1 ? "why" : labels[i], reasons_of(kernel));
  }
  trim_impact_table(table);
  document.emplace_back(std::move(table));
  add_hidden(document, all.size(), most_rows);
  if (!reasons.empty()) document.emplace_back(std::move(reasons));
}

Document variant_document(const Trial& trial, size_t most_rows) {
  Document document{heading_of(trial)};
  if (trial.state != VariantState::built) {
    Fact problem{"why", {}, Tone::bad};
    for (const std::string_view line : split(trial.problem, '\n')) problem.lines.emplace_back(line);
    problem.lines = first_few(problem.lines, most_rows);
    document.emplace_back(Facts{std::move(problem)});
    return document;
  }
  if (!trial.had_no_effect()) add_kernels(document, trial.impact.kernels, most_rows);
  Facts facts;
  add_fact(facts, "no effect", first_few(trial.ineffective, most_rows), Tone::warning);
  add_fact(facts, "cannot be made", first_few(trial.left_out, most_rows), Tone::warning);
  add_fact(facts, "also changes", first_few(other_kernel_lines(trial.impact.others), few_of(most_rows)));
  if (trial.impact.compares_code && trial.impact.unchanged > 0 && trial.changes_a_kernel())
    add_fact(facts, "unchanged",
             {counted(trial.impact.unchanged, "other kernel") + ", with identical machine code"},
             Tone::faint);
  if (!trial.objection.empty()) add_fact(facts, "no patch", {trial.objection}, Tone::bad);
  Recipe recipe = trial.recipe;
  if (trial.impact.compares_code && !trial.changes_a_kernel() && trial.impact.others.empty())
    recipe = {.notes = trial.recipe.notes};
  // A pattern can edit hundreds of places.
  constexpr size_t patch_lines_for_a_row = 3;
  if (static_cast<size_t>(std::ranges::count(recipe.patch, '\n')) / patch_lines_for_a_row > most_rows) {
    recipe.patch.clear();
    recipe.notes.emplace_back("The patch is long: -o FILE.patch saves it.");
  }
  add_recipe(document, std::move(facts), recipe);
  return document;
}

Heading batch_heading(const WhatIf& answer, std::span<const Trial> trials) {
  if (trials.empty()) return {"The kernel uses no device function from your files", Tone::warning};
  const auto changing = std::ranges::count_if(trials, &Trial::changes_a_kernel);
  return {formatted(
      "{} of {} change{} the machine code", changing,
      counted(std::ssize(trials), answer.question == Question::inlining ? "inlining edit" : "register cap"),
      changing == 1 ? "s" : "")};
}

Document batch_document(const WhatIf& answer, size_t most_rows) {
  const auto trials = std::span(answer.trials).subspan(1);
  Document document{batch_heading(answer, trials)};
  Table table = impact_table("edit");
  std::vector<std::string> names;
  std::vector<std::string> identical;
  std::vector<std::string> ineffective;
  std::vector<std::string> failures;
  for (const Trial& trial : trials) {
    const std::string& title = trial.recipe.edits.back();
    std::ranges::copy(trial.ineffective, std::back_inserter(ineffective));
    if (trial.state != VariantState::built) {
      failures.push_back(trial.state == VariantState::refused ? trial.problem
                                                              : formatted("{}: {}", title, trial.problem));
    } else if (trial.impact.compares_code && !trial.changes_a_kernel() && !trial.had_no_effect()) {
      identical.push_back(title);
    }
    for (const KernelDiff& kernel : trial.impact.kernels) {
      if (kernel.status == Status::unchanged) continue;
      add_impact_row(table, title, kernel);
      names.push_back(kernel.row().function->name.brief());
    }
  }
  if (const size_t rows = table.rows.size(); rows > 0) {
    table.columns.insert(table.columns.begin() + 1, {"kernel", Column::name});
    for (size_t i = 0; i < rows; ++i) table.rows[i].insert(table.rows[i].begin() + 1, {names[i]});
    table.rows.resize(std::min(rows, most_rows));
    table.drop_if_uniform("kernel");
    trim_impact_table(table);
    document.emplace_back(std::move(table));
    add_hidden(document, rows, most_rows);
  }
  const size_t few = few_of(most_rows);
  Facts facts;
  if (!identical.empty()) add_fact(facts, "identical machine code", {listed(identical, few)});
  add_fact(facts, "no effect", first_few(ineffective, few), Tone::warning);
  add_fact(facts, "not built", first_few(failures, few), Tone::bad);
  if (!facts.empty()) document.emplace_back(std::move(facts));
  if (!names.empty()) {
    document.emplace_back(Paragraph{
        answer.question == Question::inlining
            ? "Inlining can change floating-point rounding. --inline F or --noinline F gives the causes and "
              "the patch; only a timing says which is faster."
            : "Each cap is -Xptxas=--maxrregcount=N on every unit. Only a timing says which is faster.",
        Tone::faint});
  }
  return document;
}

void trial_fields(const Trial& trial, Record& record) {
  recipe_fields(trial.recipe, record);
  record.text("state", to_text(trial.state));
  record.text("problem", trial.problem);
  record.text("objection", trial.objection);
  record.texts("ineffective", {trial.ineffective.begin(), trial.ineffective.end()});
  record.texts("left_out", {trial.left_out.begin(), trial.left_out.end()});
  record.texts("compiled", {trial.compiled.begin(), trial.compiled.end()});
  const bool compared =
      trial.state == VariantState::built && !trial.recipe.edits.empty() && trial.impact.compares_code;
  const auto same_code = [](const KernelDiff& kernel) { return kernel.identical_code == true; };
  record.flag("identical_code",
              compared ? std::optional(std::ranges::all_of(trial.impact.kernels, same_code)) : std::nullopt);
  impact_fields(trial.impact, trial.rows, record);
}

}  // namespace

Document whatif_document(const WhatIf& answer, size_t most_rows) {
  Document document = answer.question == Question::one_variant
                          ? variant_document(answer.trials.back(), most_rows)
                          : batch_document(answer, most_rows);
  if (const std::string& problem = answer.trials.front().problem; !problem.empty())
    document.emplace_back(Facts{{"unchanged build", {problem}, Tone::warning}});
  return document;
}

RecordList whatif_records(const WhatIf& answer) {
  return {"variants", answer.trials.size(),
          [&](size_t i, Record& record) { trial_fields(answer.trials[i], record); }};
}

RecordList whatif_flat_records(const WhatIf& answer) {
  std::vector<std::pair<const Trial*, const Row*>> rows;
  for (const Trial& trial : answer.trials) {
    for (const Row& row : trial.rows) rows.emplace_back(&trial, &row);
  }
  return {"functions", rows.size(), [rows](size_t i, Record& record) {
            const auto [trial, row] = rows[i];
            record.texts("edits", {trial->recipe.edits.begin(), trial->recipe.edits.end()});
            record.text("state", to_text(trial->state));
            row_fields(*row, record);
          }};
}

}  // namespace kernfit

#include "render/recipe_view.h"

#include "render/diff_view.h"
#include "render/report_view.h"
#include "support/distinct_names.h"
#include "support/format.h"

namespace kernfit {
std::vector<std::string> first_few(std::vector<std::string> lines, size_t most_rows) {
  if (lines.size() <= most_rows) return lines;
  const auto more = static_cast<int64_t>(lines.size() - most_rows);
  lines.resize(most_rows);
  lines.push_back(formatted("and {} more (--all lists them)", grouped(more)));
  return lines;
}

void add_fact(Facts& facts, std::string label, std::vector<std::string> lines, Tone tone) {
  if (!lines.empty()) facts.push_back({std::move(label), std::move(lines), tone});
}

std::vector<std::string> flag_lines(const std::vector<FlagChange>& flags) {
  std::vector<std::string> lines;
  for (const FlagChange& change : flags) {
    std::vector<std::string> steps;
    if (!change.remove.empty()) steps.push_back("remove " + joined(change.remove, " "));
    if (!change.add.empty()) steps.push_back("add " + joined(change.add, " "));
    lines.push_back(formatted("{}: {}", change.unit.empty() ? "every compile and the link" : change.unit,
                              joined(steps, ", and ")));
  }
  return lines;
}

void add_recipe(Document& document, Facts facts, const Recipe& recipe) {
  if (!recipe.flags.empty()) facts.push_back({"flags", flag_lines(recipe.flags)});
  Fact notes{"note", recipe.notes, Tone::faint};
  if (recipe.can_change_rounding)
    notes.lines.emplace_back("This can change floating-point rounding, as other operations may be fused.");
  if (!recipe.patch.empty() && !recipe.patch_folder.empty())
    notes.lines.push_back(formatted("Apply the patch in {}.", recipe.patch_folder));
  if (!notes.lines.empty()) facts.push_back(std::move(notes));
  if (!facts.empty()) document.emplace_back(std::move(facts));
  if (!recipe.patch.empty()) document.emplace_back(Listing{recipe.patch, "diff"});
}

std::string patch_file(const Recipe& recipe) {
  std::string text;
  for (const std::string& edit : recipe.edits) append(text, "# {}\n", printable(edit));
  for (const std::string& line : flag_lines(recipe.flags)) append(text, "# Flags for {}\n", printable(line));
  if (!recipe.patch_folder.empty()) append(text, "# Apply it in {}\n", printable(recipe.patch_folder));
  return text + recipe.patch;
}

void recipe_fields(const Recipe& recipe, Record& record) {
  record.texts("edits", {recipe.edits.begin(), recipe.edits.end()});
  record.text("patch", recipe.patch);
  record.text("patch_folder", recipe.patch.empty() ? "" : recipe.patch_folder);
  record.each("flags", recipe.flags, [](const FlagChange& change, Record& fields) {
    fields.text("unit", change.unit);
    fields.texts("add", {change.add.begin(), change.add.end()});
    fields.texts("remove", {change.remove.begin(), change.remove.end()});
  });
  record.flag("can_change_rounding", recipe.can_change_rounding);
  record.texts("notes", {recipe.notes.begin(), recipe.notes.end()});
}

Table impact_table(const std::string& title) {
  return {.columns = {{title, Column::name},
                      {"gpu", Column::text},
                      {"regs"},
                      {"stack"},
                      {"spills"},
                      {"shared"},
                      {"code"},
                      {"max block"},
                      {"occupancy"}}};
}

void add_impact_row(Table& table, std::string label, const KernelDiff& kernel) {
  table.rows.push_back({{std::move(label)},
                        {target_name(kernel.row())},
                        change_cell(kernel, Measure::registers),
                        change_cell(kernel, Measure::stack),
                        spills_change_cell(kernel),
                        change_cell(kernel, Measure::static_shared),
                        change_cell(kernel, Measure::code_size),
                        change_cell(kernel, Measure::max_block),
                        change_cell(kernel, Measure::occupancy)});
}

void trim_impact_table(Table& table) {
  const auto shared =
      static_cast<size_t>(std::ranges::find(table.columns, "shared", &Column::title) - table.columns.begin());
  if (table.rows.front()[shared].tone == Tone::faint) table.drop_if_uniform("shared");
}

std::vector<std::string> kernel_labels(std::span<const KernelDiff> kernels) {
  std::vector<std::string> labels =
      distinct_names_of(kernels, [](const KernelDiff& kernel) { return kernel.row().function->name; });
  for (size_t i = 0; i < kernels.size(); ++i) append(labels[i], " ({}): ", target_name(kernels[i].row()));
  return labels;
}

std::vector<std::string> other_kernel_lines(std::span<const KernelDiff> kernels) {
  std::vector<std::string> lines = kernel_labels(kernels);
  for (size_t i = 0; i < kernels.size(); ++i) {
    const KernelDiff& kernel = kernels[i];
    std::vector<std::string> changes;
    for (const Measure measure : {Measure::registers, Measure::stack, Measure::static_shared,
                                  Measure::max_block, Measure::occupancy}) {
      if (kernel.changes[measure].trend != Trend::same)
        changes.push_back(formatted("{} {}", info(measure).title, change_cell(kernel, measure).text));
    }
    if (const Cell spills = spills_change_cell(kernel); spills.tone != Tone::faint)
      changes.push_back("spills " + spills.text);
    lines[i] += changes.empty() ? "other machine code or limits" : joined(changes, ", ");
  }
  return lines;
}

void impact_fields(const Impact& impact, const std::vector<Row>& rows, Record& record) {
  record.each("kernels", impact.kernels, kernel_diff_fields);
  record.each("other_kernels", impact.others, kernel_diff_fields);
  record.each("functions", rows, row_fields);
}

}  // namespace kernfit

#include <algorithm>
#include <set>

#include "render/report_view.h"
#include "support/distinct_names.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t widest_name = 72;

Table kernel_table(const std::vector<const Row*>& rows) {
  Table table{.columns = {{"kernel", Column::name},
                          {"arch", Column::text},
                          {"gpu", Column::text},
                          {"regs"},
                          {"stack"},
                          {"spills"},
                          {"shared"},
                          {"max block"},
                          {"occupancy"},
                          {"limit", Column::text},
                          {"input", Column::name}}};
  const auto names = distinct_names_of(rows, [](const Row* row) { return row->function->name; }, widest_name);
  for (size_t i = 0; i < rows.size(); ++i) {
    const Row& row = *rows[i];
    const Function& function = *row.function;
    const bool gpu_says_more =
        row.gpu != nullptr && (row.gpu->is_card() || row.gpu->limits->sm != row.module().arch.sm);
    table.rows.push_back(
        {{names[i]},
         {row.module().arch.known() ? row.module().arch.name() : "?"},
         {gpu_says_more ? row.gpu->name : ""},
         {figure_cell(function.registers), function.breaks_register_cap() ? Tone::bad : Tone::plain},
         {figure_cell(function.stack), function.unbounded != Unbounded::no ? Tone::warning : Tone::plain},
         spills_cell(row),
         {function.kind == FunctionKind::device ? "" : figure_cell(function.static_shared)},
         block_cell(row),
         occupancy_cell(row),
         {row.occupancy ? std::string(to_text(row.occupancy->limiter)) : ""},
         {row.module().place.input}});
  }
  table.drop_if_uniform("gpu");
  table.drop_if_uniform("input");
  return table;
}

std::string legend(const Table& table) {
  std::set<std::string> parts;
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const std::string& text = row[column].text;
      if (table.columns[column].kind != Column::number) continue;
      if (contains(text, "/")) parts.insert("spills are bytes stored/loaded");
      if (contains(text, "*")) parts.insert("* in a callee");
      if (contains(text, "+")) parts.insert("+ at least");
      if (contains(text, "<=")) parts.insert("<= if nothing else limits it");
      if (contains(text, "?")) parts.insert("? unknown");
      if (contains(text, "~")) parts.insert("~ estimate");
    }
  }
  return joined({parts.begin(), parts.end()}, "; ");
}

// Only a callee with a frame of its own can spill without the input showing it.
bool may_hide_spills(const Function& function) {
  if (function.stack.is_exact() && function.stack == function.frame) return false;
  if (function.module->origin == Origin::log) return function.is_kernel() && function.calls.empty();
  if (function.finality == Finality::not_final) return true;
  for (const Function* callee = function.stack_callee; callee != nullptr; callee = callee->stack_callee) {
    if (!callee->spill_stores.known()) return true;
  }
  return false;
}

// What follows from a kernel's registers and bounds is no surer than they are.
const char* derived_mark(const Row& row) {
  if (row.function->registers.certainty == Certainty::estimate) return "~";
  return row.max_threads && row.function->finality == Finality::final ? "" : "<=";
}

}  // namespace

Cell spills_cell(const Row& row) {
  const Function& spiller =
      row.function->worst_spiller != nullptr ? *row.function->worst_spiller : *row.function;
  if (spiller.spill_stores.value == 0 && spiller.spill_loads.value == 0) {
    Figure none = spiller.spill_stores;
    if (may_hide_spills(spiller)) none.weaken(Certainty::lower_bound);
    return {figure_cell(none)};
  }
  return {formatted("{}/{}{}", figure_cell(spiller.spill_stores), grouped(spiller.spill_loads.value),
                    &spiller == row.function ? "" : "*"),
          Tone::warning};
}

Cell block_cell(const Row& row) {
  const std::optional<int> block = row.largest_block();
  if (!block) return {row.function->kind == FunctionKind::device ? "" : "?"};
  return {formatted("{}{}", derived_mark(row), *block),
          row.limited_by_registers() ? Tone::warning : Tone::plain};
}

Cell occupancy_cell(const Row& row) {
  if (!row.occupancy) return {};
  return {formatted("{}{}%", row.function != nullptr ? derived_mark(row) : "", row.occupancy->percent())};
}

Document report_document(const Report& report, size_t most_rows) {
  std::vector<const Row*> kernels;
  std::vector<const Row*> callees;
  for (const Row& row : report.rows)
    (row.function->kind == FunctionKind::device ? callees : kernels).push_back(&row);
  // A unit of device functions has no kernel to show them through.
  std::vector<const Row*>& rows = kernels.empty() ? callees : kernels;
  const auto hidden = static_cast<int64_t>(rows.size() - std::min(rows.size(), most_rows));
  rows.resize(std::min(rows.size(), most_rows));

  Document document;
  if (rows.empty()) {
    document.emplace_back(Paragraph{"No function to show."});
  } else {
    Table table = kernel_table(rows);
    if (kernels.empty()) table.columns[0].title = "device function";
    std::vector<std::string> notes;
    if (hidden > 0) notes.push_back(counted(hidden, "more row") + " (--all shows them)");
    if (std::string marks = legend(table); !marks.empty()) notes.push_back(std::move(marks));
    document.emplace_back(std::move(table));
    if (!notes.empty()) document.emplace_back(Paragraph{joined(notes, "; "), Tone::faint});
  }
  add_findings(document, report.findings);
  return document;
}

}  // namespace kernfit

#include <algorithm>
#include <span>
#include <unordered_set>

#include "render/diff_view.h"
#include "support/distinct_names.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_explained = 3;

Tone tone_of(const KernelDiff& kernel) {
  if (kernel.fails) return Tone::bad;
  if (kernel.status == Status::incomparable) return Tone::warning;
  return kernel.status == Status::improved ? Tone::good : Tone::plain;
}

void add_explanation(Document& document, const KernelDiff& kernel, const std::string& name) {
  const Row& row = kernel.row();
  std::string title = formatted("{} on {}", name, target_name(row));
  if (kernel.source) append(title, " ({}:{})", kernel.source->file, kernel.source->line);
  Facts facts;
  if (kernel.fails) {
    Fact fact{"fails", kernel.failures, Tone::bad};
    std::vector<std::string> worse;
    for (const MeasureInfo& each : measures) {
      if (kernel.changes[each.measure].fails)
        worse.push_back(formatted("{} {}", each.title, change_cell(kernel, each.measure).text));
    }
    if (!worse.empty()) fact.lines.push_back(joined(worse, "; "));
    if (fact.lines.empty()) fact.lines = {formatted("it is {}", to_text(kernel.status))};
    facts.push_back(std::move(fact));
  }
  if (!kernel.causes.empty()) facts.push_back({"why", kernel.causes});
  if (!kernel.doubt.empty()) facts.push_back({"cannot be compared", {kernel.doubt}, Tone::warning});
  document.emplace_back(Paragraph{title + ':', tone_of(kernel)});
  document.emplace_back(std::move(facts));
}

std::string summary(const Diff& diff, size_t listed_rows) {
  std::vector<std::string> parts;
  for (const Status status : statuses) {
    if (const int64_t count = diff.count(status); count > 0 || status == Status::unchanged)
      parts.push_back(formatted("{} {}", grouped(count), to_text(status)));
  }
  std::string text = formatted("{} -> {}: {}", diff.before, diff.after, joined(parts, ", "));
  if (diff.kernels.size() > listed_rows)
    append(text, "; {} not listed (--all lists them)",
           grouped(static_cast<int64_t>(diff.kernels.size() - listed_rows)));
  return text;
}

Document two_kernels_document(const Diff& diff, std::span<const KernelDiff> kernels) {
  Document document{diff_heading(diff)};
  Table table{.columns = {{"gpu", Column::text}, {"kernel", Column::name}}};
  constexpr std::array shown{Measure::registers,   Measure::stack,         Measure::spill_stores,
                             Measure::spill_loads, Measure::static_shared, Measure::max_block,
                             Measure::occupancy,   Measure::code_size};
  for (const Measure measure : shown) table.columns.push_back({std::string(info(measure).title)});
  Facts facts;
  for (const KernelDiff& kernel : kernels) {
    for (const bool second : {false, true}) {
      std::vector<Cell>& cells = table.rows.emplace_back();
      cells = {{target_name(kernel.row())}, {second ? diff.after : diff.before}};
      for (const Measure measure : shown) {
        const Change& change = kernel.changes[measure];
        cells.push_back({measure_text(measure, second ? change.after : change.before),
                         second ? change_cell(kernel, measure).tone : Tone::plain});
      }
    }
    Fact fact{target_name(kernel.row()), kernel.causes};
    if (kernel.identical_code == true &&
        std::ranges::count(kernels, std::optional(false), &KernelDiff::identical_code) != 0)
      fact.lines.emplace_back("here the code is the same");
    if (!kernel.doubt.empty()) fact.lines.push_back("cannot be compared: " + kernel.doubt);
    if (!fact.lines.empty()) facts.push_back(std::move(fact));
  }
  document.emplace_back(std::move(table));
  if (facts.empty()) return document;
  document.emplace_back(Paragraph{formatted("From {} to {}:", diff.before, diff.after)});
  document.emplace_back(std::move(facts));
  return document;
}

}  // namespace

Cell spills_change_cell(const KernelDiff& kernel) {
  const Change& stores = kernel.changes[Measure::spill_stores];
  const Change& loads = kernel.changes[Measure::spill_loads];
  const auto side = [&](Figure Change::* which) {
    const bool none = (stores.*which).value == 0 && (loads.*which).value == 0;
    return figure_cell(stores.*which) + (none ? "" : "/" + figure_cell(loads.*which));
  };
  const bool loads_tell = loads.fails || stores.trend == Trend::same;
  const Tone tone = change_cell(kernel, loads_tell ? Measure::spill_loads : Measure::spill_stores).tone;
  if (!kernel.on_both_sides() || side(&Change::before) == side(&Change::after))
    return {side(kernel.after.function != nullptr ? &Change::after : &Change::before), tone};
  return {formatted("{} -> {}", side(&Change::before), side(&Change::after)), tone};
}

Table change_table(std::span<const KernelDiff> kernels) {
  Table table{.columns = {{"kernel", Column::name}, {"gpu", Column::text}, {"result", Column::text}}};
  const auto names =
      distinct_names_of(kernels, [](const KernelDiff& kernel) { return kernel.row().function->name; });
  for (const KernelDiff& kernel : kernels) {
    table.rows.push_back({{names[table.rows.size()]},
                          {target_name(kernel.row())},
                          {std::string(to_text(kernel.status)), tone_of(kernel)}});
  }
  const auto moved = [&](Measure measure) {
    return std::ranges::any_of(
        kernels, [&](const KernelDiff& kernel) { return kernel.changes[measure].trend != Trend::same; });
  };
  // Registers are what everyone asks for. The other columns earn their room by a change.
  const auto add_column = [&](const char* title, Measure measure, bool shown) {
    if (!shown && !moved(measure)) return;
    table.columns.push_back({title});
    for (size_t i = 0; i < kernels.size(); ++i) {
      table.rows[i].push_back(measure == Measure::spill_stores ? spills_change_cell(kernels[i])
                                                               : change_cell(kernels[i], measure));
    }
  };
  const bool has_new = std::ranges::count(kernels, Status::added, &KernelDiff::status) != 0;
  add_column("regs", Measure::registers, true);
  add_column("stack", Measure::stack, has_new);
  add_column("spills", Measure::spill_stores, has_new || moved(Measure::spill_loads));
  add_column("shared", Measure::static_shared, false);
  add_column("max block", Measure::max_block, false);
  add_column("occupancy", Measure::occupancy, has_new);
  if (std::ranges::count(kernels, Status::changed, &KernelDiff::status) != 0 || table.columns.size() < 7)
    add_column("code", Measure::code_size, false);
  return table;
}

std::string target_name(const Row& row) {
  if (row.gpu != nullptr && (row.gpu->is_card() || row.gpu->limits->sm != row.module().arch.sm))
    return row.gpu->name;
  return row.module().arch.known() ? row.module().arch.name() : "an unnamed GPU";
}

Cell change_cell(const KernelDiff& kernel, Measure measure) {
  const Change& change = kernel.changes[measure];
  if (change.trend == Trend::same)
    return {measure_text(measure, kernel.after.function != nullptr ? change.after : change.before),
            Tone::faint};
  const Tone tone = change.trend == Trend::better ? Tone::good : Tone::warning;
  if (change.before == change.after) return {measure_text(measure, change.after), tone};
  return {formatted("{} -> {}{}", measure_text(measure, change.before), measure_text(measure, change.after),
                    change.allowed ? " (allowed)" : ""),
          change.fails ? Tone::bad : tone};
}

std::vector<std::string> change_lines(const KernelDiff& kernel) {
  std::vector<std::string> lines = kernel.failures;
  for (const MeasureInfo& each : measures) {
    if (kernel.changes[each.measure].trend != Trend::same)
      lines.push_back(formatted("{} {}", each.title, change_cell(kernel, each.measure).text));
  }
  return lines;
}

Heading diff_heading(const Diff& diff) {
  const auto all = [&](const auto& holds) { return std::ranges::all_of(diff.kernels, holds); };
  if (diff.of_two_kernels) {
    const std::string both = formatted("{} and {} ", diff.before, diff.after);
    if (all([](const KernelDiff& kernel) { return kernel.identical_code == true; }))
      return {both + "have identical machine code", Tone::good};
    if (all([](const KernelDiff& kernel) { return kernel.status == Status::unchanged; }))
      return {both + "have the same figures; this input has no machine code to compare"};
    const bool same_figures = all([](const KernelDiff& kernel) { return change_lines(kernel).empty(); });
    return {both + (same_figures ? "have the same figures, but different machine code" : "differ")};
  }
  // A kernel counts once, however many GPUs it is built for.
  std::unordered_set<Name> failing;
  std::unordered_set<Name> incomparable;
  for (const KernelDiff& kernel : diff.kernels) {
    if (kernel.fails) failing.insert(kernel.row().function->name);
    if (kernel.status == Status::incomparable) incomparable.insert(kernel.row().function->name);
  }
  const auto kernels = [](const auto& names) {
    return counted(static_cast<int64_t>(names.size()), "kernel");
  };
  if (failing.size() == 1) return {failing.begin()->brief() + " regressed", Tone::bad};
  if (!failing.empty()) return {kernels(failing) + " regressed", Tone::bad};
  if (diff.new_build_fails) return {"The new build fails", Tone::bad};
  if (!diff.lost_targets.empty()) return {"The new build runs on fewer GPUs", Tone::bad};
  if (diff.nothing_compared) return {"Nothing was compared", diff.fails() ? Tone::bad : Tone::warning};
  if (!incomparable.empty())
    return {formatted("No regression found, but {} cannot be compared", kernels(incomparable)),
            Tone::warning};
  return {diff.kernels.empty() ? "No kernel changed" : "No kernel regressed", Tone::good};
}

Document diff_document(const Diff& diff, size_t most_rows) {
  const auto kernels = std::span(diff.kernels).first(std::min(most_rows, diff.kernels.size()));
  if (diff.of_two_kernels) return two_kernels_document(diff, kernels);
  Document document{diff_heading(diff)};
  if (!kernels.empty()) document.emplace_back(change_table(kernels));
  // The other architectures of a kernel tend to repeat its story, and so do doubts.
  std::unordered_set<std::string_view> explained;
  bool doubt_explained = false;
  std::vector<const KernelDiff*> telling;
  std::vector<Name> names;
  for (const KernelDiff& kernel : kernels) {
    const bool tells = kernel.fails || !kernel.causes.empty() || (!kernel.doubt.empty() && !doubt_explained);
    const bool has_room = explained.size() < most_explained || most_rows == SIZE_MAX;
    if (!tells || !has_room || !explained.insert(kernel.row().function->name.demangled()).second) continue;
    doubt_explained |= !kernel.doubt.empty();
    telling.push_back(&kernel);
    names.push_back(kernel.row().function->name);
  }
  const std::vector<std::string> headings = distinct_headings(names);
  for (size_t i = 0; i < telling.size(); ++i) add_explanation(document, *telling[i], headings[i]);
  add_findings(document, diff.findings);
  document.emplace_back(Paragraph{summary(diff, kernels.size())});
  if (!kernels.empty() && kernels.front().status == Status::regressed && kernels.front().on_both_sides()) {
    document.emplace_back(
        Paragraph{"To see where it comes from, run kernfit explain on the new build. To "
                  "accept it, save a new baseline or give an allowance in kernfit.toml.",
                  Tone::faint});
  }
  return document;
}

}  // namespace kernfit

#include "render/diff_page.h"

#include "render/diff_view.h"
#include "render/kernel_page.h"
#include "support/format.h"

namespace kernfit {
namespace {

Tone tone_of(Status status) {
  if (status == Status::regressed) return Tone::bad;
  if (status == Status::incomparable) return Tone::warning;
  return status == Status::improved ? Tone::good : Tone::plain;
}

std::vector<Tile> count_tiles(const Diff& diff) {
  std::vector<Tile> tiles;
  for (const Status status : statuses) {
    const int64_t count = diff.count(status);
    if (count > 0 || status == Status::regressed || status == Status::unchanged)
      tiles.push_back(
          {std::string(to_text(status)), {grouped(count), count > 0 ? tone_of(status) : Tone::faint}});
  }
  return tiles;
}

Tile change_tile(const KernelDiff& kernel, const MeasureInfo& measure) {
  const Change& change = kernel.changes[measure.measure];
  const bool is_gone = kernel.after.function == nullptr;
  Tile tile{std::string(measure.title),
            {measure_text(measure.measure, is_gone ? change.before : change.after)}};
  if (change.trend == Trend::same) return tile;
  tile.value.tone = change_cell(kernel, measure.measure).tone;
  tile.remark =
      formatted("was {}{}", measure_text(measure.measure, change.before), change.allowed ? "; allowed" : "");
  return tile;
}

Facts change_facts(const KernelDiff& kernel) {
  Facts facts;
  if (!kernel.failures.empty()) facts.push_back({"fails", kernel.failures, Tone::bad});
  if (!kernel.causes.empty()) facts.push_back({"why", kernel.causes});
  if (!kernel.doubt.empty()) facts.push_back({"cannot be compared", {kernel.doubt}, Tone::warning});
  if (kernel.source)
    facts.push_back({"source", {formatted("{}:{}", kernel.source->file, kernel.source->line)}, Tone::faint});
  facts.push_back({"signature", {std::string(kernel.row().function->name.demangled())}, Tone::faint});
  return facts;
}

Parts change_parts(Page& page, KernelParts& kernels, const KernelDiff& kernel) {
  const Row& row = kernel.row();
  std::vector<Tile> tiles;
  for (const MeasureInfo& each : measures) {
    if (each.measure != Measure::unbounded || kernel.changes[each.measure].trend != Trend::same)
      tiles.push_back(change_tile(kernel, each));
  }
  Parts parts{page.part(Heading{formatted("{} on {}", row.function->name.brief(), target_name(row))}),
              page.tiles(tiles)};
  const bool comparable = kernel.changes[Measure::occupancy].trend != Trend::incomparable;
  kernels.add_plots(row, kernel.on_both_sides() && comparable ? &kernel.before : nullptr, parts);
  parts.push_back(page.part(change_facts(kernel)));
  return parts;
}

}  // namespace

void diff_page(Page& page, const Diff& diff, size_t most_rows, CurveSource curves) {
  if (diff.of_two_kernels) return page.show(diff_document(diff, most_rows));
  const auto shown = std::span(diff.kernels).first(std::min(most_rows, diff.kernels.size()));
  page.show(page.part(diff_heading(diff)));
  page.show(page.tiles(count_tiles(diff)));
  Document findings;
  add_findings(findings, diff.findings);
  page.show(findings);
  show_left_out(page, diff.kernels.size() - shown.size());
  if (shown.empty()) return;

  KernelParts kernels(page, std::move(curves));
  page.show(page.table(change_table(shown), [&](size_t i) {
    const Name name = shown[i].row().function->name;
    return RowExtras{change_parts(page, kernels, shown[i]),
                     {name.demangled(), name.mangled()},
                     {{std::string(to_text(shown[i].status)), tone_of(shown[i].status)}}};
  }));
}

}  // namespace kernfit

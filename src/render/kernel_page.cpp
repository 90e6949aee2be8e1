#include "render/kernel_page.h"

#include "render/report_view.h"
#include "support/format.h"

namespace kernfit {
namespace {

std::vector<Tile> figure_tiles(const Row& row) {
  const Function& function = *row.function;
  const Function* source = function.register_source;
  const Function* spiller = function.worst_spiller;
  const bool unbounded = function.unbounded != Unbounded::no;
  std::vector<Tile> tiles{
      {"Registers",
       {figure_cell(function.registers), function.breaks_register_cap() ? Tone::bad : Tone::plain},
       source != nullptr ? "set by " + source->name.brief(32) : "a thread"},
      {"Stack",
       {figure_cell(function.stack), unbounded ? Tone::warning : Tone::plain},
       unbounded ? formatted("no bound: {}", to_text(function.unbounded)) : "bytes a thread"},
      {"Spills", spills_cell(row),
       row.worst_spill_bytes() > 0 && spiller != &function ? "in " + spiller->name.brief(32)
                                                           : "bytes stored/loaded"}};
  if (function.kind == FunctionKind::device) return tiles;
  tiles.push_back({"Shared memory", {figure_cell(function.static_shared)}, "bytes, static"});
  tiles.push_back(
      {"Largest block", block_cell(row), row.limited_by_registers() ? "limited by registers" : "threads"});
  if (const auto& occupancy = row.occupancy) {
    tiles.push_back({"Occupancy", occupancy_cell(row),
                     occupancy->limiter == Limiter::none
                         ? "every warp of an SM"
                         : formatted("limited by {}", to_text(occupancy->limiter))});
  }
  return tiles;
}

std::vector<Cell> tags_of(const Row& row) {
  const Function& function = *row.function;
  std::vector<Cell> tags;
  if (function.breaks_register_cap()) tags.push_back({"failing to link", Tone::bad});
  if (row.worst_spill_bytes() > 0) tags.push_back({"with spills", Tone::warning});
  if (row.limited_by_registers()) tags.push_back({"with a limited block", Tone::warning});
  if (function.unbounded != Unbounded::no) tags.push_back({"unbounded", Tone::warning});
  if (function.stack.value > 0) tags.push_back({"with a stack"});
  if (function.finality == Finality::not_final) tags.push_back({"not final"});
  return tags;
}

Facts identity_facts(const Row& row) {
  const Function& function = *row.function;
  Facts facts;
  if (!function.doubt.empty()) facts.push_back({"caution", {function.doubt}, Tone::warning});
  std::vector<std::string> callees;
  callees.reserve(function.calls.size());
  for (const Call& call : function.calls) callees.push_back(call.callee.brief());
  if (!callees.empty()) facts.push_back({"calls", {listed(callees, 8)}, Tone::faint});
  if (function.name.demangled() != function.name.mangled())
    facts.push_back({"signature", {std::string(function.name.demangled())}, Tone::faint});
  facts.push_back({"symbol", {std::string(function.name.mangled())}, Tone::faint});
  facts.push_back({"input", {row.module().place.input}, Tone::faint});
  return facts;
}

}  // namespace

Part KernelParts::curve_part(const Curve& curve) {
  std::vector<int64_t> steps;
  for (const auto& [last, occupancy] : curve)
    steps.insert(steps.end(), {last, occupancy.percent(), occupancy.warps});
  return page_.custom("curve", [&](Record& record) { record.numbers("steps", steps); });
}

void KernelParts::add_figures(const Row& row, Parts& parts) {
  parts.push_back(page_.tiles(figure_tiles(row)));
  add_plots(row, nullptr, parts);
}

void KernelParts::add_plots(const Row& row, const Row* earlier, Parts& parts) {
  const OccupancyCurves* curves = curves_(row);
  if (curves == nullptr) return;
  Parts& three = curve_parts_[curves];
  if (three.empty())
    three = {curve_part(curves->by_registers), curve_part(curves->by_block), curve_part(curves->by_shared)};
  parts.push_back(page_.custom("occupancy", [&](Record& record) {
    record.numbers("curves", three);
    record.numbers("points", {row.function->registers.value, row.occupancy->block, curves->shared});
    if (const OccupancyCurves* old = earlier != nullptr ? curves_(*earlier) : nullptr) {
      record.numbers("earlier", {earlier->function->registers.value, earlier->occupancy->block, old->shared,
                                 earlier->occupancy->percent()});
    }
    record.flag("best_block", curves->best_block);
    record.number("opt_in_above", default_shared_limit);
  }));
}

void KernelParts::show_table(const std::vector<Row>& rows, const std::function<Parts(size_t)>& details) {
  const Document document = report_document({rows, {}, nullptr}, rows.size());
  if (rows.empty()) return page_.show(document);
  const auto* legend = std::get_if<Paragraph>(&document.back());
  const auto extras = [&](size_t i) {
    const Name name = rows[i].function->name;
    return RowExtras{details(i), {name.demangled(), name.mangled()}, tags_of(rows[i])};
  };
  page_.show(page_.table(std::get<Table>(document.front()), extras, legend != nullptr ? legend->text : ""));
}

void show_left_out(Page& page, size_t rows) {
  if (rows == 0) return;
  page.show(page.part(
      Paragraph{formatted("--top leaves out {}.", counted(static_cast<int64_t>(rows), "row")), Tone::faint}));
}

void report_page(Page& page, const Report& report, size_t most_rows, CurveSource curves) {
  // As in the terminal, device functions are listed only where there is no kernel.
  std::vector<Row> rows = report.rows;
  const auto is_callee = [](const Row& row) { return row.function->kind == FunctionKind::device; };
  if (!std::ranges::all_of(rows, is_callee)) std::erase_if(rows, is_callee);

  Document top;
  std::vector<Finding> findings;
  findings.reserve(report.program->errors.size() + report.findings.size());
  for (const std::string& error : report.program->errors) findings.push_back({"", Severity::error, error});
  findings.insert(findings.end(), report.findings.begin(), report.findings.end());
  add_findings(top, findings);
  page.show(top);
  show_left_out(page, rows.size() - std::min(rows.size(), most_rows));
  rows.resize(std::min(rows.size(), most_rows));

  KernelParts kernels(page, std::move(curves));
  kernels.show_table(rows, [&](size_t i) {
    const Row& row = rows[i];
    Parts parts{page.part(
        Heading{row.function->name.brief() + (row.gpu != nullptr ? " on " + row.gpu->title() : "")})};
    kernels.add_figures(row, parts);
    parts.push_back(page.part(identity_facts(row)));
    return parts;
  });
}

}  // namespace kernfit

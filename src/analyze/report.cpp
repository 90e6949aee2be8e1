#include "analyze/report.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "analyze/copies.h"
#include "analyze/report_findings.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

bool has(const Row& row, Trouble trouble) {
  switch (trouble) {
    case Trouble::spills: return row.worst_spill_bytes() > 0;
    case Trouble::stack: return row.function->stack.value > 0;
    case Trouble::unbounded: return row.function->unbounded != Unbounded::no;
    case Trouble::limited: return row.limited_by_registers();
    default: return row.function->finality != Finality::final;
  }
}

// The lowest sorts first.
using Rank = std::array<int64_t, 3>;

Rank rank_of(const Row& row, SortKey key) {
  const Function& function = *row.function;
  const int64_t occupancy = row.occupancy ? row.occupancy->percent() : 101;
  switch (key) {
    case SortKey::name: return {};
    case SortKey::registers: return {-function.registers.value};
    case SortKey::stack: return {-static_cast<int64_t>(has(row, Trouble::unbounded)), -function.stack.value};
    case SortKey::spills: return {-row.worst_spill_bytes()};
    case SortKey::shared: return {-function.static_shared.value};
    case SortKey::occupancy: return {occupancy};
    case SortKey::code: return {-function.code_size.value};
    default: break;
  }
  int64_t troubles = function.breaks_register_cap() ? 4 : 0;
  for (const Trouble trouble : {Trouble::spills, Trouble::unbounded, Trouble::limited})
    troubles += static_cast<int>(has(row, trouble));
  return {-troubles, -row.worst_spill_bytes() - function.stack.value,
          occupancy * 1000 - function.registers.value};
}

}  // namespace

void sort_rows(std::vector<Row>& rows, SortKey key) {
  struct Entry {
    Rank rank;
    uint32_t name;
    Arch arch;
    uint32_t within;
    const Row* row;
  };
  std::vector<Entry> entries(rows.size());
  std::vector<Name> row_names(rows.size() * 2);
  parallel_for_small(rows.size(), [&](size_t i) {
    entries[i] = {rank_of(rows[i], key), 0, rows[i].module().arch, 0, &rows[i]};
    row_names[2 * i] = rows[i].function->name.portable();  // So that a file's hash does not decide the order.
    row_names[2 * i + 1] = rows[i].function->within.portable();
  });
  const std::vector<uint32_t> places = alphabetical_places(row_names);
  for (size_t i = 0; i < entries.size(); ++i) {
    entries[i].name = places[2 * i];
    entries[i].within = places[2 * i + 1];
  }

  std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    if (a.name != b.name) return a.name < b.name;
    if (a.arch != b.arch) return a.arch < b.arch;
    if (a.within != b.within) return a.within < b.within;
    return std::tie(a.row->module().place.input, a.row) < std::tie(b.row->module().place.input, b.row);
  });
  std::vector<Row> sorted(rows.size());
  parallel_for_small(rows.size(), [&](size_t i) { sorted[i] = *entries[i].row; });
  rows = std::move(sorted);
}

Report make_report(const Program& program, const Scope& scope, const ReportOptions& options) {
  Selection selection = select(program, scope);
  std::erase_if(selection.rows, [&](const Row& row) {
    return (options.min_registers > 0 && row.function->registers.value < options.min_registers) ||
           (!options.only.empty() &&
            std::ranges::none_of(options.only, [&](Trouble trouble) { return has(row, trouble); }));
  });
  Copies copies;
  if (options.saved) {
    sort_rows(selection.rows, SortKey::name);
    copies = number_copies(selection.rows);
  }
  if (!options.saved || options.sort != SortKey::name) sort_rows(selection.rows, options.sort);
  std::vector<Finding> findings = find_problems(program, selection);
  const bool narrowed = !scope.gpus.empty() || !options.only.empty() || options.min_registers > 0;
  return {std::move(selection.rows), std::move(findings), &program, narrowed, std::move(copies)};
}

}  // namespace kernfit

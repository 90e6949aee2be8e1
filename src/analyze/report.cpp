#include "analyze/report.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "analyze/report_findings.h"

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
    const uint32_t* name;
    const Row* row;
  };
  // Long names with long common prefixes repeat for each architecture, so each is compared only once.
  std::unordered_map<Name, uint32_t> name_order;
  std::vector<Entry> entries;
  entries.reserve(rows.size());
  for (const Row& row : rows) entries.push_back({rank_of(row, key), &name_order[row.function->name], &row});
  std::vector<std::pair<std::string_view, uint32_t*>> names;
  names.reserve(name_order.size());
  for (auto& [name, order] : name_order) names.emplace_back(name.mangled(), &order);
  std::ranges::sort(names);
  for (uint32_t i = 0; i < names.size(); ++i) *names[i].second = i;

  std::ranges::stable_sort(entries, [](const Entry& a, const Entry& b) {
    if (a.rank != b.rank) return a.rank < b.rank;
    if (a.name != b.name) return *a.name < *b.name;
    const Function& first = *a.row->function;
    const Function& second = *b.row->function;
    if (first.module->arch != second.module->arch) return first.module->arch < second.module->arch;
    if (first.within != second.within) return first.within.mangled() < second.within.mangled();
    return first.module->place.input < second.module->place.input;
  });
  std::vector<Row> sorted;
  sorted.reserve(rows.size());
  for (const Entry& entry : entries) sorted.push_back(*entry.row);
  rows = std::move(sorted);
}

Report make_report(const Program& program, const Scope& scope, const ReportOptions& options) {
  Selection selection = select(program, scope);
  std::erase_if(selection.rows, [&](const Row& row) {
    return row.function->registers.value < options.min_registers ||
           (!options.only.empty() &&
            std::ranges::none_of(options.only, [&](Trouble trouble) { return has(row, trouble); }));
  });
  sort_rows(selection.rows, options.sort);
  std::vector<Finding> findings = find_problems(program, selection);
  return {std::move(selection.rows), std::move(findings), &program};
}

}  // namespace kernfit

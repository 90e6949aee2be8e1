#include "search/impact.h"

#include "analyze/compare.h"
#include "analyze/occupancy.h"
#include "analyze/report.h"
#include "search/patch.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

KernelDiff compare_twins(const Row& row, const Function* twin, const std::optional<Launch>& launch,
                         bool by_code) {
  const Rules rules{.gate = {.worse = {}}, .defaults = {.launch = launch}};
  if (twin == nullptr) return compare_kernel({&row, nullptr}, rules);
  const Row after = make_row(*twin, row.gpu);
  KernelDiff kernel = compare_kernel({&row, &after}, rules);
  kernel.causes.clear();  // Those of a diff do not know that both sides have the same source.
  if (!by_code) return kernel;
  kernel.identical_code = code_identity(*row.function) == code_identity(*twin);
  if (kernel.status == Status::unchanged && launch_identity(*row.function) != launch_identity(*twin))
    kernel.status = Status::changed;
  return kernel;
}

}  // namespace

Recipe recipe_of(const Variant& variant) {
  Patch patch = make_patch(variant.texts);
  return {.edits = edit_texts(variant.edits),
          .patch = std::move(patch.text),
          .patch_folder = patch.folder == real_path(fs::current_path()) ? "" : patch.folder.string(),
          .flags = variant.flags,
          .can_change_rounding = variant.can_change_rounding()};
}

std::vector<Row> rows_of(const Variant& variant, const Scope& scope) {
  std::vector<Row> rows = select(variant.program, scope).rows;
  sort_rows(rows, SortKey::name);
  return rows;
}

std::vector<Row> kernel_rows(const Variant& variant, const Scope& scope) {
  std::vector<Row> rows = rows_of(variant, scope);
  std::erase_if(rows, [&](const Row& row) {
    return !row.function->is_kernel() || !matches_any(scope.kernels, row.function->name);
  });
  return rows;
}

Impact impact_of(const Variant& baseline, const Variant& variant, const Scope& scope,
                 const std::optional<Launch>& launch) {
  Impact impact{.compares_code = baseline.built()};
  for (const Row& row : kernel_rows(baseline, {.gpus = scope.gpus})) {
    const bool asked = matches_any(scope.kernels, row.function->name);
    KernelDiff kernel =
        compare_twins(row, variant.twin(*row.function), asked ? launch : std::nullopt, impact.compares_code);
    if (kernel.status == Status::unchanged && (!asked || scope.kernels.empty())) {
      ++impact.unchanged;
    } else {
      (asked ? impact.kernels : impact.others).push_back(std::move(kernel));
    }
  }
  for (std::vector<KernelDiff>* kernels : {&impact.kernels, &impact.others})
    std::ranges::stable_sort(*kernels, {}, effect_rank);
  return impact;
}

EffectRank effect_rank(const KernelDiff& kernel) {
  for (const MeasureInfo& each : measures) {
    const Change& change = kernel.changes[each.measure];
    if (change.trend != Trend::same)
      return {static_cast<size_t>(each.measure),
              -std::abs(static_cast<double>(change.after.value - change.before.value))};
  }
  return {measures.size() + static_cast<size_t>(kernel.status == Status::unchanged), 0};
}

std::string first_error(std::string_view problem) {
  const std::vector<std::string_view> lines = split(trimmed(problem), '\n');
  if (lines.size() < 2) return std::string(trimmed(problem));
  const auto error = std::find_if(lines.begin() + 1, lines.end(), [](std::string_view line) {
    return contains(line, "error") || contains(line, "fatal");
  });
  return formatted("{} {}", lines.front(), trimmed(error == lines.end() ? lines[1] : *error));
}

}  // namespace kernfit

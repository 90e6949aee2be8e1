#include "render/diff_view.h"
#include "render/report_view.h"

namespace kernfit {
namespace {

std::vector<std::string_view> views_of(const std::vector<std::string>& texts) {
  return {texts.begin(), texts.end()};
}

template <class Holds>
std::vector<std::string_view> keys_where(const KernelDiff& kernel, const Holds& holds) {
  std::vector<std::string_view> keys;
  for (const MeasureInfo& each : measures) {
    if (holds(kernel.changes[each.measure])) keys.push_back(each.key);
  }
  return keys;
}

void side_fields(const KernelDiff& kernel, bool is_new, Record& record) {
  const std::string prefix = is_new ? "new_" : "old_";
  const Row& row = is_new ? kernel.after : kernel.before;
  const bool there = row.function != nullptr;
  record.text(prefix + "name", there ? row.function->name.mangled() : "");
  record.text(prefix + "input", there ? std::string_view(row.module().place.input) : "");
  const Figure Change::* side = is_new ? &Change::after : &Change::before;
  for (const MeasureInfo& each : measures) {
    const Figure figure = kernel.changes[each.measure].*side;
    const std::string key = prefix + std::string(each.key);
    if (figure.known() && each.measure == Measure::unbounded) {
      record.flag(key, figure.value != 0);
    } else if (figure.known() && each.measure == Measure::occupancy) {
      record.real(key, row.occupancy->fraction());
    } else {
      record.number(key, figure.optional());
    }
  }
  record.texts(prefix + "inexact", keys_where(kernel, [&](const Change& change) {
                 return (change.*side).known() && !(change.*side).is_exact();
               }));
}

}  // namespace

void kernel_diff_fields(const KernelDiff& kernel, Record& record) {
  const Row& row = kernel.row();
  record.text("name", row.function->name.mangled());
  record.text("demangled", row.function->name.demangled());
  record.text("arch", row.module().arch.name());
  record.text("gpu", row.gpu != nullptr ? std::string_view(row.gpu->name) : "");
  record.text("status", to_text(kernel.status));
  record.flag("fails", kernel.fails);
  record.texts("regressed", keys_where(kernel, [](const Change& change) { return change.fails; }));
  record.texts("allowed", keys_where(kernel, [](const Change& change) { return change.allowed; }));
  for (const Trend trend : {Trend::worse, Trend::better, Trend::incomparable})
    record.texts(to_text(trend),
                 keys_where(kernel, [&](const Change& change) { return change.trend == trend; }));
  side_fields(kernel, false, record);
  side_fields(kernel, true, record);
  record.texts("failures", views_of(kernel.failures));
  record.texts("causes", views_of(kernel.causes));
  record.text("doubt", kernel.doubt);
  record.flag("identical_code", kernel.identical_code);
  record.text("file", kernel.source ? kernel.source->file : "");
  record.number("line", kernel.source ? std::optional(kernel.source->line) : std::nullopt);
}

RecordList diff_records(const Diff& diff) {
  return {"kernels", diff.kernels.size(),
          [&](size_t i, Record& record) { kernel_diff_fields(diff.kernels[i], record); },
          [&](Record& record) {
            record.text("old", diff.before);
            record.text("new", diff.after);
            record.flag("fails", diff.fails());
            record.text("summary", diff_heading(diff).text);
            record.record("counts", [&](Record& counts) {
              for (const Status status : statuses) counts.number(to_text(status), diff.count(status));
            });
            record.each("findings", diff.findings, finding_fields);
          }};
}

}  // namespace kernfit

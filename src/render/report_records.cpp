#include "model/figure_keys.h"
#include "render/report_view.h"

namespace kernfit {
namespace {

std::string shape_text(const std::optional<Dim3>& shape) { return shape ? shape->text() : ""; }

void bounds_fields(const Bounds& bounds, Record& record) {
  record.number("launch_bounds", bounds.max_threads);
  record.number("register_cap", bounds.register_cap);
  record.text("required_block", shape_text(bounds.required_block));
  record.text("cluster", shape_text(bounds.cluster));
  record.number("max_cluster_blocks", bounds.max_cluster_blocks);
  record.text("cluster_mode",
              bounds.grid_counts_clusters ? "grid_of_clusters" : (bounds.needs_cluster ? "required" : ""));
}

void unread_fields(const UnreadCode& code, Record& record) {
  record.text("input", code.place.input);
  record.text("kind", to_text(code.kind));
  record.text("arch", code.arch.name());
}

}  // namespace

std::vector<std::string_view> mangled_names(const std::vector<Name>& names) {
  std::vector<std::string_view> mangled;
  mangled.reserve(names.size());
  for (const Name name : names) mangled.push_back(name.mangled());
  return mangled;
}

void row_fields(const Row& row, Record& record) {
  const Function& function = *row.function;
  const Module& module = row.module();
  record.text("name", function.name.mangled());
  record.text("demangled", function.name.demangled());
  record.text("kind", to_text(function.kind));
  record.text("arch", module.arch.name());
  record.text("input", module.place.input);
  record.text("within", function.within.mangled());
  record.flag("final", function.finality == Finality::unknown
                           ? std::nullopt
                           : std::optional(function.finality == Finality::final));
  std::vector<std::string_view> estimates;
  std::vector<std::string_view> lower_bounds;
  for (const auto& [key, member] : figure_keys) {
    const Figure figure = function.*member;
    record.number(key, figure.optional());
    if (figure.certainty == Certainty::estimate) estimates.push_back(key);
    if (figure.certainty == Certainty::lower_bound) lower_bounds.push_back(key);
  }
  record.flag("stack_bounded", function.stack_bounded());
  record.text("unbounded_by", to_text(function.unbounded));
  record.texts("estimates", estimates);
  record.texts("lower_bounds", lower_bounds);
  record.text("doubt", function.doubt);
  record.number("user_constant", module.user_constant.optional());
  record.flag("debug", module.debug);
  bounds_fields(function.bounds, record);
  record.text("gpu", row.gpu != nullptr ? std::string_view(row.gpu->name) : "");
  record.number("max_threads", row.max_threads);
  record.number("max_threads_by_registers", row.max_threads_by_registers);
  record.real("occupancy", row.occupancy ? std::optional(row.occupancy->fraction()) : std::nullopt);
  record.number("occupancy_block", row.occupancy ? std::optional(row.occupancy->block) : std::nullopt);
  record.text("limited_by", row.occupancy ? to_text(row.occupancy->limiter) : "");
  record.each("calls", function.calls, [](const Call& call, Record& fields) {
    fields.text("name", call.callee.mangled());
    fields.text("kind", to_text(call.kind));
  });
}

void finding_fields(const Finding& finding, Record& record) {
  record.text("code", finding.code);
  record.text("severity", to_text(finding.severity));
  record.text("message", finding.message);
  record.text("next_step", finding.next_step);
  record.texts("functions", mangled_names(finding.functions));
}

void launch_fields(const Launch& launch, Record& record) {
  record.text("block", launch.block.text());
  record.text("grid", shape_text(launch.grid));
  record.text("cluster", shape_text(launch.cluster));
  record.number("dynamic_shared", launch.dynamic_shared);
  record.flag("opt_in", launch.opt_in);
  record.flag("cooperative", launch.cooperative);
  record.flag("non_portable_cluster", launch.non_portable_cluster);
}

RecordList report_records(const Report& report) {
  return {"functions", report.rows.size(),
          [&](size_t i, Record& record) { row_fields(report.rows[i], record); },
          [&](Record& record) {
            std::vector<UnreadCode> unread = report.program->unread;
            std::erase_if(unread, [](const UnreadCode& code) { return code.kind == CodeKind::cubin; });
            const std::vector<std::string>& errors = report.program->errors;
            record.each("without_machine_code", unread, unread_fields);
            record.each("findings", report.findings, finding_fields);
            record.texts("errors", {errors.begin(), errors.end()});
          }};
}

}  // namespace kernfit

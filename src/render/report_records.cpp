#include <tuple>

#include "model/figure_keys.h"
#include "model/input_name.h"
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

struct Spelling {
  bool portable = false;

  std::string_view operator()(Name name) const { return (portable ? name.portable() : name).mangled(); }
  std::string_view operator()(std::string_view path) const { return portable ? without_folders(path) : path; }
};

void figure_fields(const Row& row, Spelling spell, Record& record) {
  const Function& function = *row.function;
  const Module& module = row.module();
  record.text("name", spell(function.name));
  record.text("demangled", function.name.demangled());
  record.text("kind", to_text(function.kind));
  record.text("arch", module.arch.name());
  record.text("input", spell(module.place.input));
  record.text("within", spell(function.within));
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
}

void call_fields(const Call& call, Spelling spell, Record& record) {
  record.text("name", spell(call.callee));
  record.text("kind", to_text(call.kind));
}

void copy_field(const Report& report, const Function& function, Record& record) {
  if (const auto found = report.copies.find(&function); found != report.copies.end())
    record.number("copy", found->second);
}

// With "from" and each call's "to", the report reads back as the program that it describes.
void saved_row_fields(const Report& report, const Row& row, Spelling spell, Record& record) {
  const Module& module = row.module();
  figure_fields(row, spell, record);
  record.each("calls", row.function->calls, [&](const Call& call, Record& fields) {
    call_fields(call, spell, fields);
    if (call.target == nullptr) return;
    fields.record("to", [&](Record& to) {
      const Module& there = *call.target->module;
      if (!call.target->within.empty()) to.flag("embedded", true);
      if (there.place.input != module.place.input) to.text("input", spell(there.place.input));
      if (there.arch != module.arch) to.text("arch", there.arch.name());
      copy_field(report, *call.target, to);
    });
  });
  record.record("from", [&](Record& from) {
    from.text("origin", to_text(module.origin));
    from.text("linkage", to_text(module.linkage));
    if (module.place.file.empty()) {
      from.flag("loose", true);
    } else if (module.place.file != module.place.input) {
      from.text("file", spell(module.place.file));
    }
    copy_field(report, *row.function, from);
    if ((report.narrowed || module.saved_for.known()) && row.gpu != nullptr)
      from.text("only_for", row.gpu->arch().name());
    if (module.jit_launch)
      from.record("launch", [&](Record& launch) { launch_fields(*module.jit_launch, launch); });
  });
}

void unread_fields(const Program& program, Spelling spell, Record& record) {
  const std::vector<bool> alone = unread_alone(program);
  std::vector<std::tuple<std::string_view, CodeKind, Arch, bool, bool>> entries;
  for (size_t i = 0; i < alone.size(); ++i) {
    const UnreadCode& code = program.unread[i];
    if (code.kind != CodeKind::cubin)
      entries.emplace_back(spell(code.place.input), code.kind, code.arch, alone[i], code.assembled);
  }
  std::ranges::sort(entries);
  record.each("without_machine_code", entries, [](const auto& entry, Record& fields) {
    const auto& [input, kind, arch, is_alone, assembled] = entry;
    fields.text("input", input);
    fields.text("kind", to_text(kind));
    fields.text("arch", arch.name());
    fields.flag("alone", is_alone);
    fields.flag("assembled", assembled);
  });
}

void saved_finding_fields(const Program& program, Finding finding, Spelling spell, Record& record) {
  for (Name& name : finding.functions) name = Name(spell(name));
  finding_fields(finding, record);
  record.flag("from_input", std::ranges::count(program.findings, finding.message, &Finding::message) != 0);
}

}  // namespace

std::vector<std::string_view> mangled_names(const std::vector<Name>& names) {
  std::vector<std::string_view> mangled;
  mangled.reserve(names.size());
  for (const Name name : names) mangled.push_back(name.mangled());
  return mangled;
}

void row_fields(const Row& row, Record& record) {
  figure_fields(row, {}, record);
  record.each("calls", row.function->calls,
              [](const Call& call, Record& fields) { call_fields(call, {}, fields); });
}

void finding_fields(const Finding& finding, Record& record) {
  record.text("code", finding.code);
  record.text("severity", to_text(finding.severity));
  record.text("message", finding.message);
  record.text("next_step", finding.next_step);
  record.texts("functions", mangled_names(finding.functions));
}

void launch_fields(const Launch& launch, Record& record, bool known) {
  record.text("block", known ? launch.block.text() : "");
  record.text("grid", shape_text(launch.grid));
  record.text("cluster", shape_text(launch.cluster));
  record.number("dynamic_shared", launch.dynamic_shared);
  record.flag("opt_in", launch.opt_in);
  record.flag("cooperative", launch.cooperative);
  record.flag("non_portable_cluster", launch.non_portable_cluster);
}

RecordList report_records(const Report& report, bool portable) {
  const Spelling spell{portable};
  return {"functions", report.rows.size(),
          [&, spell](size_t i, Record& record) { saved_row_fields(report, report.rows[i], spell, record); },
          [&, spell](Record& record) {
            const Program& program = *report.program;
            unread_fields(program, spell, record);
            record.each("findings", report.findings, [&](const Finding& finding, Record& fields) {
              saved_finding_fields(program, finding, spell, fields);
            });
            record.texts("errors", {program.errors.begin(), program.errors.end()});
          }};
}

}  // namespace kernfit

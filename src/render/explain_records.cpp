#include "render/explain_view.h"
#include "render/report_view.h"

namespace kernfit {
namespace {

std::vector<std::string_view> path_names(const std::vector<const Function*>& path) {
  std::vector<std::string_view> names;
  names.reserve(path.size());
  for (const Function* function : path) names.push_back(function->name.mangled());
  return names;
}

void line_fields(const SourceLine& place, Record& record) {
  record.text("file", place.file);
  record.number("line", place.line);
  record.text("inlined", place.inlined.mangled());
}

void variable_fields(const Variable& variable, Record& record) {
  record.text("variable", variable.name);
  record.text("file", variable.file);
  record.number("line", variable.name.empty() ? std::nullopt : std::optional(variable.line));
}

void part_fields(const StackPart& part, Record& record) {
  record.text("kind", to_text(part.kind));
  record.number("bytes", part.bytes);
  record.flag("estimated", part.estimated);
  record.text("function", part.function.mangled());
  record.text("frame_of", part.holder.mangled());
  variable_fields(part.variable.value_or(Variable()), record);
  record.texts("candidates", {part.candidates.begin(), part.candidates.end()});
  record.each("shared_with", part.shared_with, variable_fields);
  record.text("reason", part.reason);
  record.each("cause", part.cause, line_fields);
  record.text("remedy", part.remedy);
}

void call_fields(const CallNode& node, Record& record) {
  record.text("name", node.name.mangled());
  record.number("depth", node.depth);
  record.text("why_called", node.why_called);
  record.texts("inlined", mangled_names(node.inlined));
  record.flag("called_despite_forceinline", node.called_despite_forceinline);
  record.texts("inlined_despite_noinline", mangled_names(node.inlined_despite_noinline));
  if (node.function != nullptr)
    record.record("figures",
                  [&](Record& figures) { row_fields({node.function, nullptr, {}, {}, {}}, figures); });
}

void traffic_fields(const Traffic& traffic, Record& record) {
  record.text("function", traffic.function.mangled());
  record.text("kind", to_text(traffic.kind));
  record.flag("estimated", traffic.estimated);
  record.number("store_bytes", traffic.store_bytes);
  record.number("load_bytes", traffic.load_bytes);
  record.number("loop_depth", traffic.loop_depth);
  record.each("lines", traffic.chain, line_fields);
}

void recursion_fields(const Recursion& recursion, Record& record) {
  record.texts("cycle", path_names(recursion.cycle));
  record.flag("through_pointer", recursion.through_pointer);
  record.number("bytes_per_level", recursion.bytes_per_level);
  record.number("levels_that_fit", recursion.levels_that_fit);
}

void peak_fields(const RegisterPeak& peak, Record& record) {
  record.number("live", peak.live);
  record.text("function", peak.function.mangled());
  record.each("lines", peak.chain, line_fields);
}

}  // namespace

RecordList explain_records(const std::vector<Explanation>& explanations) {
  const auto fill = [&explanations](size_t i, Record& record) {
    const Explanation& one = explanations[i];
    row_fields(one.row, record);
    record.texts("register_path", path_names(one.register_path));
    record.texts("stack_path", path_names(one.stack_path));
    record.number("stack_reservation", one.reservation);
    record.number("next_register_step",
                  one.next_step ? std::optional(one.next_step->registers) : std::nullopt);
    record.each("stack_parts", one.stack_parts, part_fields);
    record.each("call_tree", one.calls, call_fields);
    record.each("recursions", one.recursions, recursion_fields);
    if (one.traffic) record.each("local_traffic", *one.traffic, traffic_fields);
    if (!one.peaks.empty()) record.each("register_peaks", one.peaks, peak_fields);
    record.texts("notes", {one.notes.begin(), one.notes.end()});
  };
  return {"kernels", explanations.size(), fill, {}};
}

}  // namespace kernfit

#include "search/effects.h"

#include <algorithm>

#include "analyze/call_graph.h"

namespace kernfit {
namespace {

// A static function is mangled differently with and without -rdc.
bool is_among(const Function& function, const std::vector<Name>& names) {
  return std::ranges::count(names, function.name.stable().demangled(), &Name::demangled) != 0;
}

std::string ignored_source_edit(const Edit& edit, const Variant& variant,
                                const std::vector<Name>& instances) {
  const std::vector<const Function*> kernels = variant.kernels();
  const auto caller =
      std::ranges::find_if(kernels, [&](const Function* kernel) { return is_called(*kernel, instances); });
  if (edit.kind == EditKind::force_inline && caller != kernels.end())
    return formatted("{} still calls it, as happens with recursion, virtual functions, pointers and -G",
                     (*caller)->name.brief());
  if (edit.kind == EditKind::forbid_inline && caller == kernels.end())
    return "no kernel calls it even so: none uses it, or the compiler worked out its result or ignored the "
           "keyword";
  for (const Function* kernel : kernels) {
    if (!is_among(*kernel, instances)) continue;
    if (edit.kind == EditKind::launch_bounds && edit.only.empty() && kernel->bounds.max_threads != edit.value)
      return "the compiler ignored the bounds";
    if (edit.kind == EditKind::kernel_cap && kernel->registers.value > edit.value)
      return formatted("it still has {} registers", kernel->registers.value);
  }
  return "";
}

std::string ignored_cap(const Edit& edit, const Variant& variant) {
  if (edit.unit || (edit.kind != EditKind::unit_cap && edit.kind != EditKind::ptxas_cap)) return "";
  for (const Function* kernel : variant.kernels()) {
    if (kernel->registers.value <= edit.value) continue;
    return formatted("{} still has {} registers, as {}", kernel->name.brief(), kernel->registers.value,
                     kernel->bounds.max_threads
                         ? "its launch bounds override the cap"
                         : "its own __maxnreg__ or the least that ptxas allows overrides the cap");
  }
  return "";
}

}  // namespace

bool is_called(const Function& kernel, const std::vector<Name>& instances) {
  return std::ranges::any_of(reachable(kernel), [&](const Function* callee) {
    return callee != &kernel && is_among(*callee, instances);
  });
}

std::string why_ignored(const Edit& edit, const Variant& variant, const Survey& survey) {
  return edit.edits_source() ? ignored_source_edit(edit, variant, survey.instances(*edit.function))
                             : ignored_cap(edit, variant);
}

void note_ineffective_edits(Variant& variant, const Survey& survey) {
  if (!variant.built()) return;
  for (const Edit& edit : variant.edits) {
    const std::string reason = why_ignored(edit, variant, survey);
    if (!reason.empty()) variant.ineffective.push_back(formatted("{}: {}", edit.text(), reason));
  }
}

}  // namespace kernfit

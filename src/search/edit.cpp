#include "search/edit.h"

#include <algorithm>

#include "support/format.h"

namespace kernfit {
namespace {

// One kind stands for those that exclude each other.
EditKind family_of(EditKind kind) {
  switch (kind) {
    case EditKind::forbid_inline: return EditKind::force_inline;
    case EditKind::kernel_cap: return EditKind::launch_bounds;
    case EditKind::ptxas_cap: return EditKind::unit_cap;
    case EditKind::whole_program: return EditKind::lto;
    default: return kind;
  }
}

}  // namespace

// Whatever shows the optimiser more or less code at once can do so. Register limits only move values.
bool Edit::can_change_rounding() const {
  const EditKind family = family_of(kind);
  return family == EditKind::force_inline || family == EditKind::lto || kind == EditKind::unroll ||
         kind == EditKind::static_table;
}

bool Edit::rivals(const Edit& other) const {
  if (family_of(kind) != family_of(other.kind)) return false;
  if (!edits_source()) return !unit || !other.unit || unit == other.unit;
  return index == other.index && function->same_place(*other.function);
}

std::string Edit::text() const {
  const std::string name =
      function == nullptr ? "" : (function->label.empty() ? function->name.brief() : function->label);
  const std::string where = unit ? " for " + unit_label : "";
  switch (kind) {
    case EditKind::force_inline: return "__forceinline__ on " + name;
    case EditKind::forbid_inline: return "__noinline__ on " + name;
    case EditKind::launch_bounds:
    case EditKind::kernel_cap:
      return formatted("{} on {}", kernel_attribute(*this), only.empty() ? name : subject + " alone");
    case EditKind::shared_spilling: return "spilling to shared memory in " + name;
    case EditKind::grid_constant: return formatted("__grid_constant__ on {} of {}", subject, name);
    case EditKind::static_table: return formatted("static const on {} in {}", subject, name);
    case EditKind::unroll:
      return formatted("#pragma unroll{} on {} in {}", value == 0 ? "" : formatted(" {}", value), subject,
                       name);
    case EditKind::unit_cap: return formatted("-maxrregcount={}{}", value, where);
    case EditKind::ptxas_cap: return formatted("a cap of {} registers{}", value, where);
    case EditKind::device_function_cap:
      return formatted("a cap of {} registers on device functions{}", value, where);
    case EditKind::register_level: return formatted("-Xptxas=--register-usage-level={}{}", value, where);
    case EditKind::lto: return "-dlto";
    case EditKind::whole_program: return "-rdc off";
  }
  return "";
}

std::vector<std::string> edit_texts(const Edits& edits) {
  std::vector<std::string> texts;
  std::ranges::transform(edits, std::back_inserter(texts), &Edit::text);
  return texts;
}

std::string kernel_attribute(const Edit& edit) {
  if (edit.kind == EditKind::kernel_cap) return formatted("__maxnreg__({})", edit.value);
  return formatted("__launch_bounds__({}{})", edit.value,
                   edit.blocks == 0 ? "" : formatted(", {}", edit.blocks));
}

}  // namespace kernfit

#include "search/flag_edits.h"

#include <algorithm>

#include "search/symbols.h"
#include "support/error.h"

namespace kernfit {
namespace {

FlagChange change_flags(const Edit& edit, Unit& unit) {
  switch (edit.kind) {
    case EditKind::unit_cap: return unit.cap_registers(CapFlag::nvcc, edit.value);
    case EditKind::lto: return unit.relocatable && !unit.has_lto() ? unit.turn_lto_on() : FlagChange();
    case EditKind::whole_program: return unit.relocatable ? unit.turn_relocatable_off() : FlagChange();
    case EditKind::device_function_cap:
      return unit.relocatable ? unit.cap_registers(CapFlag::device_functions, edit.value) : FlagChange();
    case EditKind::register_level:
      return {.add = {unit.flags.emplace_back(formatted("-Xptxas=--register-usage-level={}", edit.value))}};
    default: return unit.cap_registers(CapFlag::ptxas, edit.value);
  }
}

std::vector<FlagChange> apply(const Edit& edit, const std::vector<CompiledUnit>& compiled,
                              std::vector<Unit>& units) {
  if (edit.kind == EditKind::whole_program) require_self_contained(compiled);
  std::vector<FlagChange> changes;
  for (size_t i = 0; i < units.size(); ++i) {
    if (edit.unit.value_or(i) != i) continue;
    FlagChange change = change_flags(edit, units[i]);
    change.unit = display_path(units[i].path());
    if (!change.add.empty() || !change.remove.empty()) changes.push_back(std::move(change));
  }
  if (changes.empty()) {
    const bool has_lto = std::ranges::any_of(units, &Unit::has_lto);
    fail("{}", edit.kind == EditKind::lto && has_lto
                   ? "the build already has it"
                   : "it applies only to units that are built with -rdc=true");
  }
  const auto same = [&](const FlagChange& change) {
    return change.add == changes[0].add && change.remove == changes[0].remove;
  };
  // Where compiles name LTO-IR in -gencode, the link keeps its own, and gets -dlto.
  if (edit.unit || changes.size() != units.size() || !std::ranges::all_of(changes, same) ||
      (edit.kind == EditKind::lto && !changes[0].remove.empty()))
    return changes;
  return {{"", changes[0].add, changes[0].remove}};
}

}  // namespace

std::vector<FlagChange> edit_flags(const Edits& edits, const std::vector<CompiledUnit>& compiled,
                                   std::vector<Unit>& units) {
  std::vector<FlagChange> changes;
  for (const Edit& edit : edits) {
    if (edit.edits_source()) continue;
    for (FlagChange& change :
         at_place([&] { return edit.text(); }, [&] { return apply(edit, compiled, units); })) {
      const auto known = std::ranges::find(changes, change.unit, &FlagChange::unit);
      if (known == changes.end()) {
        changes.push_back(std::move(change));
        continue;
      }
      for (const std::string& word : change.remove) {
        if (std::erase(known->add, word) == 0) known->remove.push_back(word);
      }
      std::ranges::copy(change.add, std::back_inserter(known->add));
    }
  }
  return changes;
}

}  // namespace kernfit

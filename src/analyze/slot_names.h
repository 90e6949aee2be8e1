#pragma once

#include "model/evidence.h"

namespace kernfit {

// The variables of the -G build that a slot of an optimised function can be.
struct SlotNames {
  std::vector<Variable> variables;
  bool certain = false;          // It holds the only one, or each of them in turn.
  std::vector<Variable> guests;  // Smaller ones, which use it while its owner has no need of it.
};

// One for each slot.
std::vector<SlotNames> name_slots(const Function& function, Evidence& evidence);

// What best shows why a slot is in memory: a use of `variable`, if that is given. Null where there is none.
const SlotCause* cause_of(const Slot& slot, const Variable* variable, const Function& function,
                          Evidence& evidence);

// Whether the slot holds something that the source does not declare.
bool is_compiler_slot(const Slot& slot);

}  // namespace kernfit

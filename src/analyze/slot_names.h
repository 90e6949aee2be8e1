#pragma once

#include "model/evidence.h"

namespace kernfit {

// For each slot of an optimised function, the variables of the -G build that it can be.
// Only a slot with exactly one may be given that name.
std::vector<std::vector<Variable>> slot_candidates(const Function& function, Evidence& evidence);

// Whether the slot holds something that the source does not declare.
bool is_compiler_slot(const Slot& slot);

}  // namespace kernfit

#pragma once

#include "model/evidence.h"
#include "model/repair.h"

namespace kernfit {

// Only the loops of the spilling function itself count, and not those around a call to it.
SpillLoad own_spills(const Function& function, Evidence& evidence);
SpillLoad spills_with_callees(const Function& kernel, Evidence& evidence);
// What `after` has beyond `before`.
SpillLoad added_spills(const SpillLoad& before, const SpillLoad& after);

}  // namespace kernfit

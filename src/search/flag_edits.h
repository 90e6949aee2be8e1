#pragma once

#include "load/link_sets.h"
#include "search/edit.h"

namespace kernfit {

// Makes those of the edits that change flags, in `units`, which are copies of those that were `compiled`.
// Throws for one that cannot be made.
std::vector<FlagChange> edit_flags(const Edits& edits, const std::vector<CompiledUnit>& compiled,
                                   std::vector<Unit>& units);

}  // namespace kernfit

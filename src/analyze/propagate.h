#pragma once

#include "analyze/call_index.h"

namespace kernfit {

// Carries registers, stack, barriers and doubts from callees to their callers, as nvlink does, and sums each
// kernel's spills.
void propagate(const CallIndex& index);

}  // namespace kernfit

#pragma once

#include <span>

#include "model/program.h"

namespace kernfit {

// Carries registers, stack, barriers and doubts from callees to their callers, as nvlink does.
// The modules' calls must be resolved, and lead nowhere but into these modules.
void propagate(std::span<Module* const> modules);

}  // namespace kernfit

#pragma once

#include "analyze/selection.h"
#include "model/diff.h"
#include "model/rules.h"

namespace kernfit {

Diff diff_builds(const Program& before, const Program& after, const Scope& scope, const Rules& rules);

// Two kernels of one build, on each GPU that has both. Nothing in the result fails.
// Throws unless each pattern names exactly one kernel.
Diff diff_kernels(const Program& program, const std::vector<const Gpu*>& gpus, const Pattern& first,
                  const Pattern& second);

}  // namespace kernfit

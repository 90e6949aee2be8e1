#pragma once

#include "analyze/pairing.h"
#include "model/diff.h"
#include "model/rules.h"

namespace kernfit {

// One kernel in two builds, judged by the rules.
KernelDiff compare_kernel(RowPair pair, const Rules& rules);

}  // namespace kernfit

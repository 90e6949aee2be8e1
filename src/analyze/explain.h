#pragma once

#include "model/evidence.h"

namespace kernfit {

// Everything but the register peaks, which take nvdisasm.
Explanation explain(const Row& row, Evidence& evidence);

// Whether two builds of a kernel agree in every figure, of its callees too.
bool same_figures(const Function& kernel, const Function& with_lines);

}  // namespace kernfit

#pragma once

#include "model/evidence.h"

namespace kernfit {

// Everything but the register peaks, which take nvdisasm.
Explanation explain(const Row& row, Evidence& evidence);

// The same kernel in another build of the same input, or null. Of several copies, one with the same figures.
const Function* twin_in(const Program& program, const Function& kernel);

// Whether two builds of a kernel agree in every figure, of its callees too.
bool same_figures(const Function& kernel, const Function& with_lines);

}  // namespace kernfit

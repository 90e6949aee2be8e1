#pragma once

#include "model/report.h"

namespace kernfit {

// Numbers the functions that share a name and an input, such as a template that two units instantiate, so
// that a saved report can tell them apart. Those built from one source for several GPUs share a number.
// `rows` are in the order of their names.
Copies number_copies(const std::vector<Row>& rows);

}  // namespace kernfit

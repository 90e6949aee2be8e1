#pragma once

#include "model/function_detail.h"
#include "read/cubin_file.h"

namespace kernfit {

// The variables that a -G cubin keeps in its frames. Other cubins name none.
std::vector<Variable> read_debug_variables(const CubinFile& file);

}  // namespace kernfit

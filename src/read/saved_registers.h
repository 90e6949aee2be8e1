#pragma once

#include <map>

#include "read/cubin_file.h"

namespace kernfit {

// The bytes in which each function saves its caller's registers, by the function's start.
// ptxas counts them as spills, but only `.debug_frame` records them.
std::map<CodeAddress, int64_t> read_saved_register_bytes(const CubinFile& file);

}  // namespace kernfit

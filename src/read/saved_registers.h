#pragma once

#include <map>

#include "read/cubin_file.h"

namespace kernfit {

struct RegisterSave {
  uint32_t number = 0;
  uint64_t store = 0;  // The offset of the store from the function's start.
};
using SavedRegisters = std::map<CodeAddress, std::vector<RegisterSave>>;

// Where each function saves its caller's registers, by the function's start.
// ptxas counts them as spills, but only `.debug_frame` records them.
SavedRegisters read_saved_registers(const CubinFile& file);

}  // namespace kernfit

#pragma once

#include "model/function_detail.h"

namespace kernfit {

struct SpillBytes {
  int64_t stores = 0;
  int64_t loads = 0;

  bool operator==(const SpillBytes&) const = default;
};

// For code from before ptxas 12.6, whose spills are only guessed. Returns whether the accesses' kinds now
// give just the bytes that ptxas printed, which `printed` holds without the saved registers.
bool settle_spills(std::vector<LocalAccess>& accesses, int64_t depot_bytes, SpillBytes printed);

// A better guess without those totals. A spill can carry the PTX line of a variable's access, but it does not
// lie among the variables.
void refine_spills(std::vector<LocalAccess>& accesses, int64_t depot_bytes);

}  // namespace kernfit

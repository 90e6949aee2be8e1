#pragma once

#include <map>
#include <set>
#include <span>

#include "model/function_detail.h"
#include "read/ptx_text.h"

namespace kernfit {

struct PtxUse {
  size_t slot = 0;
  SlotUse use = SlotUse::fixed_offsets;
  bool is_load = false;
  Name callee;
};

// The slots of a function's `__local_depot`, without their source lines.
struct PtxFrame {
  int64_t bytes = 0;
  std::vector<Slot> slots;
  std::multimap<int, PtxUse> uses;  // By line of PTX.
  std::set<int> call_lines;         // With those that pass the arguments.
};

// Follows each pointer into the depot, to see why its slot cannot be in registers.
PtxFrame read_ptx_frame(std::span<const PtxStatement> body);

}  // namespace kernfit

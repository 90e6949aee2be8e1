#pragma once

#include <cstdint>
#include <vector>

#include "support/bytes.h"

namespace kernfit {

// What one function's instructions say about its stack and calls.
struct CodeScan {
  int64_t frame = 0;
  bool loads_stack_pointer = false;  // From a constant, before any other write to it.
  bool dynamic_stack = false;
  bool calls_indirectly = false;
  std::vector<uint64_t> call_targets;  // Offsets in the same section.
  // Bytes that instructions move at fixed offsets from the stack pointer, and how many do.
  int64_t frame_stores = 0;
  int64_t frame_loads = 0;
  int64_t frame_accesses = 0;
};

CodeScan scan_code(Bytes section, uint64_t begin, uint64_t end, int sm);

}  // namespace kernfit

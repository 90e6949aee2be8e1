#pragma once

#include <map>

#include "model/function_detail.h"

namespace kernfit {

// How many loops of its function's machine code enclose an instruction. An unrolled loop is none.
class LoopDepths {
 public:
  explicit LoopDepths(const FunctionDetail& detail);

  std::optional<int> at(uint64_t offset) const;

 private:
  std::map<uint64_t, int> depth_of_block_;  // By its start. Empty where the jumps are not known.
};

}  // namespace kernfit

#pragma once

#include <vector>

#include "model/report.h"

namespace kernfit {

// Either is null where that side lacks the kernel.
struct RowPair {
  const Row* before = nullptr;
  const Row* after = nullptr;
};

// Finds each kernel of one build in the other: by its stable name and its GPU, and among copies of one name
// by source file, input and figures. A further copy that equals one on the other side is paired with it.
std::vector<RowPair> pair_kernels(const std::vector<Row>& before, const std::vector<Row>& after);

}  // namespace kernfit

#pragma once

#include <vector>

#include "model/report.h"

namespace kernfit {

// Either is null where that side lacks the kernel.
struct RowPair {
  const Row* before = nullptr;
  const Row* after = nullptr;
};

// A kernel that the new build has only for other GPUs than that of its old row.
struct Stranded {
  size_t pair = 0;
  std::vector<const Function*> built;
};

struct Pairing {
  std::vector<RowPair> pairs;
  std::vector<Stranded> stranded;
};

// Finds each kernel of one build in the other: by its stable name and its GPU, and among copies of one name
// by source file, input and figures. A further copy that equals one on the other side is paired with it.
Pairing pair_kernels(const std::vector<Row>& before, const std::vector<Row>& after);

}  // namespace kernfit

#pragma once

#include <functional>

#include "model/report.h"

namespace kernfit {

// Holds from the value after the previous step's, up to `last`.
struct CurveStep {
  int64_t last = 0;
  Occupancy occupancy;
};
using Curve = std::vector<CurveStep>;

// How a kernel's occupancy would change with one figure, while the others stay.
struct OccupancyCurves {
  int64_t shared = 0;       // The kernel's own point: static, and dynamic where its launch is recorded.
  bool best_block = false;  // Each point has the block size that suits it best, as the kernel declares none.
  Curve by_registers;
  Curve by_block;
  Curve by_shared;
};

// Null for a row without occupancy. Rows that use a GPU alike get the same object.
using CurveSource = std::function<const OccupancyCurves*(const Row&)>;

}  // namespace kernfit

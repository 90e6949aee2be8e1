#pragma once

#include <vector>

#include "model/tuning.h"

namespace kernfit {

// A time over the unchanged build's, in each round of one contest. None at all means the same code.
using Ratios = std::vector<double>;

// The median, between the order statistics that hold the true one 95 times in 100, whatever the noise.
// Too few rounds for that give an interval that proves nothing.
Speedup speedup_of(Ratios ratios);

struct WeightedRatios {
  double weight = 0;
  Ratios ratios;
};
// The weighted mean in each round that all of them took part in.
Ratios weighted_mean(const std::vector<WeightedRatios>& parts);
Ratios quotient(const Ratios& dividend, const Ratios& divisor);

}  // namespace kernfit

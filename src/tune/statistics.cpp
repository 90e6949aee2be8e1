#include "tune/statistics.h"

#include <algorithm>
#include <cmath>

namespace kernfit {
namespace {

// The most values that can be left out at each end, by the sign test; -1 if even none is too many.
int values_outside(int count) {
  double chance = std::pow(0.5, count);
  double tail = chance;
  int outside = -1;
  while (tail <= 0.025) {
    ++outside;
    chance *= static_cast<double>(count - outside) / (outside + 1);
    tail += chance;
  }
  return outside;
}

size_t shared_rounds(size_t first, size_t second) {
  return first == 0 || second == 0 ? first + second : std::min(first, second);
}

double in_round(const Ratios& ratios, size_t round) { return ratios.empty() ? 1 : ratios[round]; }

}  // namespace

Speedup speedup_of(Ratios ratios) {
  if (ratios.empty()) return {};
  std::ranges::sort(ratios);
  const size_t count = ratios.size();
  const int outside = values_outside(static_cast<int>(count));
  const auto skipped = static_cast<size_t>(std::max(outside, 0));
  Speedup speedup{2 / (ratios[(count - 1) / 2] + ratios[count / 2]), 1 / ratios[count - 1 - skipped],
                  1 / ratios[skipped], static_cast<int>(count)};
  if (outside < 0) {
    speedup.low = std::min(speedup.low, 1.0);
    speedup.high = std::max(speedup.high, 1.0);
  }
  return speedup;
}

Ratios weighted_mean(const std::vector<WeightedRatios>& parts) {
  size_t rounds = 0;
  double total = 0;
  for (const WeightedRatios& part : parts) {
    rounds = shared_rounds(rounds, part.ratios.size());
    total += part.weight;
  }
  Ratios mean(total > 0 ? rounds : 0);
  for (size_t round = 0; round < mean.size(); ++round) {
    for (const WeightedRatios& part : parts)
      mean[round] += part.weight * in_round(part.ratios, round) / total;
  }
  return mean;
}

Ratios quotient(const Ratios& dividend, const Ratios& divisor) {
  Ratios result(shared_rounds(dividend.size(), divisor.size()));
  for (size_t round = 0; round < result.size(); ++round)
    result[round] = in_round(dividend, round) / in_round(divisor, round);
  return result;
}

}  // namespace kernfit

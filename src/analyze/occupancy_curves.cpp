#include "analyze/occupancy_curves.h"

#include <map>
#include <memory>
#include <tuple>

#include "analyze/occupancy.h"
#include "support/bytes.h"

namespace kernfit {
namespace {

// Occupancy never rises with registers or shared memory, so bisection finds where each step ends.
Curve falling_curve(int64_t first, int64_t last, const std::function<Occupancy(int64_t)>& at) {
  Curve curve;
  for (; first <= last; first = curve.back().last + 1) {
    CurveStep step{first, at(first)};
    for (int64_t beyond = last + 1; beyond - step.last > 1;) {
      const int64_t middle = step.last + (beyond - step.last) / 2;
      (at(middle).warps == step.occupancy.warps ? step.last : beyond) = middle;
    }
    curve.push_back(step);
  }
  return curve;
}

Curve block_curve(const Capability& gpu, const Usage& usage, int largest) {
  Curve curve;
  for (int threads = warp_size; threads - warp_size < largest; threads += warp_size)
    curve.push_back({std::min(threads, largest), occupancy_at(gpu, usage, threads)});
  if (largest < max_block_threads) curve.push_back({max_block_threads, {}});
  return curve;
}

// `block` is 0 where each point takes its best one.
OccupancyCurves make_curves(const Capability& gpu, const Usage& usage, int block, int largest) {
  const auto varying = [&](int64_t Usage::* figure) {
    return [&, figure](int64_t value) {
      Usage changed = usage;
      changed.*figure = value;
      return block == 0 ? best_occupancy(gpu, changed) : occupancy_at(gpu, changed, block);
    };
  };
  return {usage.shared, block == 0, falling_curve(1, max_thread_registers, varying(&Usage::registers)),
          block_curve(gpu, usage, largest),
          falling_curve(0, std::max(gpu.shared_per_block(), usage.shared), varying(&Usage::shared))};
}

}  // namespace

CurveSource occupancy_curves() {
  using Key = std::tuple<const Capability*, int64_t, int64_t, int64_t, int, int>;
  return [known =
              std::make_shared<std::map<Key, OccupancyCurves>>()](const Row& row) -> const OccupancyCurves* {
    if (!row.occupancy) return nullptr;
    const Function& kernel = *row.function;
    Usage usage = usage_of(kernel, row.module().jit_launch.value_or(Launch()).dynamic_shared);
    usage.registers = round_up(usage.registers, register_step);
    const Bounds& bounds = kernel.bounds;
    const int block = bounds.max_threads || bounds.required_block ? row.occupancy->block : 0;
    const int largest = std::min(bounds.max_threads.value_or(max_block_threads), max_block_threads);
    const auto [entry, added] =
        known->try_emplace({row.gpu->limits, usage.registers, usage.shared, usage.barriers, block, largest});
    if (added) entry->second = make_curves(*row.gpu->limits, usage, block, largest);
    return &entry->second;
  };
}

}  // namespace kernfit

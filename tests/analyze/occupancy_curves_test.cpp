#include "analyze/occupancy_curves.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

#include "analyze/occupancy.h"

namespace kernfit {
namespace {

int warps_at(const Curve& curve, int64_t value) {
  return std::ranges::lower_bound(curve, value, {}, &CurveStep::last)->occupancy.warps;
}

// Each point is what a report would say of a kernel with that figure.
RC_GTEST_PROP(OccupancyCurves, AgreeWithTheReport, ()) {
  const auto any = [](int64_t least, int64_t most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
  };
  const Gpu& gpu = known_capabilities()[static_cast<size_t>(any(0, std::ssize(known_capabilities()) - 1))];
  const Module module;
  Function kernel{.kind = FunctionKind::kernel,
                  .registers = Figure::exact(any(1, 255)),
                  .static_shared = Figure::exact(any(0, default_shared_limit)),
                  .barriers = Figure::exact(any(0, 16)),
                  .module = &module};
  if (any(0, 1) == 1) kernel.bounds = {.known = true, .max_threads = static_cast<int>(any(1, 1024))};
  const Row row = make_row(kernel, &gpu);
  const CurveSource source = occupancy_curves();
  const OccupancyCurves& curves = *source(row);
  RC_ASSERT(source(row) == &curves);
  RC_ASSERT(warps_at(curves.by_registers, kernel.registers.value) == row.occupancy->warps);
  RC_ASSERT(warps_at(curves.by_block, row.occupancy->block) == row.occupancy->warps);
  RC_ASSERT(warps_at(curves.by_shared, curves.shared) == row.occupancy->warps);

  const auto threads = static_cast<int>(any(1, 1024));
  const bool allowed = threads <= kernel.bounds.max_threads.value_or(1024);
  RC_ASSERT(warps_at(curves.by_block, threads) ==
            (allowed ? occupancy_at(*gpu.limits, usage_of(kernel), threads).warps : 0));
  Function other = kernel;
  other.static_shared.value = any(0, gpu.limits->shared_per_block());
  RC_ASSERT(warps_at(curves.by_shared, other.static_shared.value) == make_row(other, &gpu).occupancy->warps);
  if (!curves.best_block) return;
  kernel.registers.value = any(1, 255);
  RC_ASSERT(warps_at(curves.by_registers, kernel.registers.value) == make_row(kernel, &gpu).occupancy->warps);
}

}  // namespace
}  // namespace kernfit

#include "analyze/harm.h"

#include "analyze/call_graph.h"
#include "analyze/occupancy.h"
#include "analyze/verdict.h"

namespace kernfit {
namespace {

int64_t frames_of(const Function& kernel) {
  int64_t total = 0;
  for (const Function* function : reachable(kernel)) total += function->frame.value;
  return total;
}

bool fewer_fit(const Row& before, const Function& after, int threads, int64_t dynamic_shared) {
  const auto blocks = [&](const Function& kernel) {
    return occupancy_at(*before.gpu->limits, usage_of(kernel, dynamic_shared), threads).blocks_per_sm;
  };
  return before.gpu != nullptr && blocks(after) < blocks(*before.function);
}

}  // namespace

bool unbounded_frames_grow(const Function& before, const Function& after) {
  return before.unbounded != Unbounded::no && before.unbounded != Unbounded::missing_callee &&
         frames_of(after) > frames_of(before);
}

bool loses_resident_blocks(const Row& before, const Function& after) {
  for (int threads = before.largest_block().value_or(0); threads > 0; threads -= warp_size) {
    if (fewer_fit(before, after, threads, 0)) return true;
  }
  return false;
}

std::string broken_launch(const Row& before, const Function& after, const Launch& launch) {
  const Verdict verdict = judge(make_row(after, before.gpu), launch);
  if (verdict.outcome == Outcome::fails) return "would not launch: " + verdict.headline;
  if (launch.cooperative &&
      fewer_fit(before, after, static_cast<int>(launch.block.count()), launch.dynamic_shared))
    return "is launched cooperatively, and fewer of its blocks would fit";
  if (launch.dynamic_shared != 0 && after.static_shared.value > before.function->static_shared.value)
    return "would have less room for dynamic shared memory";
  return "";
}

}  // namespace kernfit

#include "analyze/spill_load.h"

#include "analyze/call_graph.h"
#include "analyze/loops.h"

namespace kernfit {
namespace {

int64_t loop_weight(int depth) {
  constexpr int deepest = 3;
  return int64_t{1} << (3 * std::min(depth, deepest));
}

}  // namespace

SpillLoad own_spills(const Function& function, Evidence& evidence) {
  SpillLoad load{.bytes = function.spill_bytes(), .weight = function.spill_bytes()};
  if (load.bytes == 0) return load;
  const FunctionDetail& detail = evidence.detail(function);
  if (!detail.decoded || !detail.jumps) return {load.bytes, std::nullopt, load.bytes * loop_weight(1)};
  const LoopDepths depths(detail);
  for (const LocalAccess& access : detail.accesses) {
    if (access.kind != AccessKind::spill && access.kind != AccessKind::saved_register) continue;
    const int depth = depths.at(access.offset).value_or(0);
    if (depth > 0) *load.in_loops += access.bytes;
    load.weight += access.bytes * (loop_weight(depth) - 1);
  }
  return load;
}

SpillLoad spills_with_callees(const Function& kernel, Evidence& evidence) {
  SpillLoad total;
  for (const Function* function : reachable(kernel)) {
    const SpillLoad own = own_spills(*function, evidence);
    total.bytes += own.bytes;
    total.weight += own.weight;
    total.in_loops =
        total.in_loops && own.in_loops ? std::optional(*total.in_loops + *own.in_loops) : std::nullopt;
  }
  return total;
}

SpillLoad added_spills(const SpillLoad& before, const SpillLoad& after) {
  const auto beyond = [](int64_t old, int64_t now) { return std::max<int64_t>(now - old, 0); };
  SpillLoad added{beyond(before.bytes, after.bytes), std::nullopt, beyond(before.weight, after.weight)};
  if (before.in_loops && after.in_loops) added.in_loops = beyond(*before.in_loops, *after.in_loops);
  return added;
}

}  // namespace kernfit

#include "probe/launch_log.h"

#include "probe/driver.h"

namespace kernfit::probe {
namespace {

protocol::Extent extent(int32_t x, int32_t y, int32_t z) {
  return {static_cast<uint32_t>(x), static_cast<uint32_t>(y), static_cast<uint32_t>(z)};
}

}  // namespace

void LaunchLog::launched(const LaunchCall& call, const char* symbol) {
  {
    const std::scoped_lock lock(seen_mutex_);
    if (!seen_.insert({call.handle, call.shape}).second) return;
  }
  CUfunction function = function_of(call);
  journal_.write(protocol::Seen{describe(call, function, symbol), attributes_of(function)});
}

void LaunchLog::forget_handles() {
  const std::scoped_lock lock(seen_mutex_);
  seen_.clear();
}

void LaunchLog::failed(const protocol::Call& call, CUfunction function, int code) {
  const auto result = static_cast<CUresult>(code);
  protocol::Failed failure{call, attributes_of(function), code, error_name(result), error_text(result)};
  const std::scoped_lock lock(totals_mutex_);
  const auto [entry, first] =
      repeated_failures_.try_emplace({call, failure.attributes.registers, code}, failure);
  changed_ = true;
  ++(first ? failure : entry->second).count;
  if (first) journal_.write(failure);
}

void LaunchLog::add_activity(const CUpti_ActivityKernel9& kernel) {
  protocol::Call call{kernel.name == nullptr ? "" : kernel.name,
                      static_cast<int>(kernel.deviceId),
                      {extent(kernel.gridX, kernel.gridY, kernel.gridZ),
                       extent(kernel.blockX, kernel.blockY, kernel.blockZ),
                       {kernel.clusterX, kernel.clusterY, kernel.clusterZ},
                       static_cast<uint32_t>(kernel.dynamicSharedMemory),
                       kernel.launchType == CUPTI_ACTIVITY_LAUNCH_TYPE_COOPERATIVE_SINGLE_DEVICE}};
  const std::scoped_lock lock(totals_mutex_);
  const auto [entry, first] =
      ran_.try_emplace({std::move(call), kernel.registersPerThread, kernel.staticSharedMemory});
  protocol::Ran& ran = entry->second;
  if (first) {
    ran.call = std::get<0>(entry->first);
    ran.attributes = {kernel.registersPerThread, kernel.staticSharedMemory,
                      static_cast<int>(kernel.localMemoryPerThread)};
  }
  changed_ = true;
  ++ran.count;
  if (kernel.graphId != 0) ++ran.in_graphs;
  // A kernel that faulted, or still ran at the exit, has no end.
  if (kernel.start == 0 || kernel.end < kernel.start) return;
  ++ran.timed;
  ran.nanoseconds += static_cast<int64_t>(kernel.end - kernel.start);
}

void LaunchLog::add_dropped(size_t count) {
  const std::scoped_lock lock(totals_mutex_);
  dropped_ += static_cast<int64_t>(count);
}

void LaunchLog::write_totals(bool complete) {
  std::string lines;
  {
    const std::scoped_lock lock(totals_mutex_);
    if (!changed_ && !complete) return;
    changed_ = false;
    for (const auto& [key, ran] : ran_) lines += protocol::line_of(ran);
    for (const auto& [key, failure] : repeated_failures_) lines += protocol::line_of(failure);
    lines += protocol::line_of(protocol::Tally{dropped_, complete});
  }
  journal_.replace_totals(lines);
}

}  // namespace kernfit::probe

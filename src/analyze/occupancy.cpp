#include "analyze/occupancy.h"

#include <algorithm>
#include <limits>

#include "support/bytes.h"

namespace kernfit {
namespace {

constexpr int warp_step = 4;
constexpr int no_limit = std::numeric_limits<int>::max();

int64_t warp_registers(int64_t registers) { return round_up(registers, register_step) * warp_size; }
int warps_of(int64_t threads) { return static_cast<int>(round_up(threads, warp_size) / warp_size); }

int warps_by_registers(const Capability& gpu, int64_t registers) {
  if (registers <= 0) return no_limit;
  const int partitions = gpu.register_partitions();
  return static_cast<int>(registers_per_sm / partitions / warp_registers(registers)) * partitions;
}

int blocks_by_shared(const Capability& gpu, int64_t shared) {
  if (shared > gpu.shared_per_block()) return 0;
  const int64_t allocated = round_up(shared + gpu.reserved_shared(), gpu.shared_step());
  return allocated <= 0 ? no_limit : static_cast<int>(gpu.shared_per_sm() / allocated);
}

}  // namespace

Usage usage_of(const Function& kernel, int64_t dynamic_shared) {
  return {kernel.registers.value, kernel.static_shared.value + dynamic_shared, kernel.barriers.value};
}

int64_t block_registers(int64_t registers, int64_t threads) {
  return warp_registers(registers) * round_up(warps_of(threads), warp_step);
}

int max_threads_for(const Capability& gpu, int64_t registers) {
  if (registers <= 0) return max_block_threads;
  const int64_t warps = gpu.registers_per_block / warp_registers(registers) / warp_step * warp_step;
  return static_cast<int>(std::min<int64_t>(warps * warp_size, max_block_threads));
}

int max_registers_for(const Capability& gpu, int64_t threads) {
  const int64_t steps = gpu.registers_per_block / block_registers(1, std::max<int64_t>(threads, 1));
  return static_cast<int>(std::min<int64_t>(steps * register_step, max_thread_registers));
}

Occupancy occupancy_at(const Capability& gpu, const Usage& usage, int threads) {
  Occupancy result{.block = threads, .blocks_per_sm = no_limit, .most_warps = gpu.warps_per_sm()};
  const int warps = std::max(warps_of(threads), 1);
  const auto limit = [&](Limiter limiter, int blocks) {
    if (blocks >= result.blocks_per_sm) return;
    result.blocks_per_sm = blocks;
    result.limiter = limiter;
  };
  limit(Limiter::block_size, threads > max_block_threads ? 0 : gpu.warps_per_sm() / warps);
  limit(Limiter::blocks, gpu.blocks_per_sm);
  const bool launches = threads <= max_threads_for(gpu, usage.registers);
  limit(Limiter::registers, launches ? warps_by_registers(gpu, usage.registers) / warps : 0);
  limit(Limiter::shared, blocks_by_shared(gpu, usage.shared));
  if (gpu.barriers_per_sm != 0 && usage.barriers > 0) {
    limit(Limiter::barriers, static_cast<int>(gpu.barriers_per_sm / usage.barriers));
  }
  result.warps = result.blocks_per_sm * warps;
  if (result.warps == result.most_warps) result.limiter = Limiter::none;
  return result;
}

Occupancy best_occupancy(const Capability& gpu, const Usage& usage) {
  const int by_registers = warps_by_registers(gpu, usage.registers);
  const int ceiling = std::min(gpu.warps_per_sm(), by_registers);
  Occupancy best = occupancy_at(gpu, usage, max_threads_for(gpu, usage.registers));
  for (int threads = best.block - warp_size; threads > 0 && best.warps < ceiling; threads -= warp_size) {
    const Occupancy other = occupancy_at(gpu, usage, threads);
    if (other.warps > best.warps) best = other;
  }
  if (best.warps == by_registers && best.limiter != Limiter::none) best.limiter = Limiter::registers;
  return best;
}

int next_register_step(const Capability& gpu, Usage usage, int threads) {
  const int now = occupancy_at(gpu, usage, threads).blocks_per_sm;
  usage.registers = round_up(usage.registers, register_step);
  while ((usage.registers -= register_step) >= int64_t{2} * register_step) {
    if (occupancy_at(gpu, usage, threads).blocks_per_sm > now) return static_cast<int>(usage.registers);
  }
  return 0;
}

int64_t stack_reservation(const Gpu& gpu, int64_t stack) {
  return stack * gpu.limits->threads_per_sm * std::max(gpu.multiprocessors, 1);
}

Row make_row(const Function& function, const Gpu* gpu) {
  Row row{.function = &function, .gpu = gpu};
  if (gpu == nullptr || !function.is_kernel() || !function.registers.known()) return row;
  const Bounds& bounds = function.bounds;
  const int by_registers = max_threads_for(*gpu->limits, function.registers.value);
  row.max_threads_by_registers = by_registers;
  if (bounds.known) row.max_threads = std::min(by_registers, bounds.max_threads.value_or(max_block_threads));

  // A kernel that declares a block size is judged at that size.
  const std::optional<Launch>& recorded = function.module->jit_launch;
  const Usage usage = usage_of(function, recorded ? recorded->dynamic_shared : 0);
  row.occupancy = bounds.max_threads || bounds.required_block
                      ? occupancy_at(*gpu->limits, usage, row.largest_block().value_or(by_registers))
                      : best_occupancy(*gpu->limits, usage);
  return row;
}

}  // namespace kernfit

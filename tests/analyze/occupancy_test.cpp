#include "analyze/occupancy.h"

#include <cuda_occupancy.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

namespace kernfit {
namespace {

int nvidia_blocks(const Capability& gpu, const Usage& usage, int threads) {
  cudaOccDeviceProp device;
  device.computeMajor = gpu.sm / 10;
  device.computeMinor = gpu.sm % 10;
  device.maxThreadsPerBlock = max_block_threads;
  device.maxThreadsPerMultiprocessor = gpu.threads_per_sm;
  device.regsPerBlock = gpu.registers_per_block;
  device.regsPerMultiprocessor = registers_per_sm;
  device.warpSize = warp_size;
  device.numSms = 1;
  device.sharedMemPerBlock = default_shared_limit;
  device.sharedMemPerMultiprocessor = static_cast<size_t>(gpu.shared_per_sm());
  device.sharedMemPerBlockOptin = static_cast<size_t>(gpu.shared_per_block());
  device.reservedSharedMemPerBlock = static_cast<size_t>(gpu.reserved_shared());
  cudaOccFuncAttributes kernel;
  kernel.maxThreadsPerBlock = max_block_threads;
  kernel.numRegs = static_cast<int>(usage.registers);
  kernel.numBlockBarriers = static_cast<int>(usage.barriers);
  kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
  kernel.maxDynamicSharedSizeBytes = device.sharedMemPerBlockOptin;
  const cudaOccDeviceState state;
  cudaOccResult result{};
  const cudaOccError error = cudaOccMaxActiveBlocksPerMultiprocessor(
      &result, &device, &kernel, &state, threads, static_cast<size_t>(usage.shared));
  return error == CUDA_OCC_SUCCESS ? result.activeBlocksPerMultiprocessor : -1;
}

int any_below(int64_t limit) { return *rc::gen::resize(100, rc::gen::inRange(0, static_cast<int>(limit))); }

Usage any_usage(const Capability& gpu) {
  // Small sizes are where shared memory competes with the other limits.
  return {1 + any_below(max_thread_registers), any_below(gpu.shared_per_block() + 2048) >> any_below(10),
          any_below(17) >> any_below(3)};
}

TEST(Occupancy, EqualsNvidiasCalculatorOnEveryArchitecture) {
  for (const Gpu& gpu : known_capabilities()) {
    if (nvidia_blocks(*gpu.limits, {}, warp_size) < 0) continue;  // An older toolkit does not know it.
    EXPECT_TRUE(rc::check(gpu.name, [&] {
      for (int i = 0; i < 20; ++i) {
        const Usage usage = any_usage(*gpu.limits);
        const int threads = 1 + (any_below(max_block_threads + 32) >> any_below(4));
        RC_ASSERT(occupancy_at(*gpu.limits, usage, threads).blocks_per_sm ==
                  nvidia_blocks(*gpu.limits, usage, threads));
      }
    }));
  }
}

TEST(Occupancy, TheBestAndLargestBlocksAreSo) {
  EXPECT_TRUE(rc::check([] {
    const Capability& gpu =
        *known_capabilities()[static_cast<size_t>(any_below(std::ssize(known_capabilities())))].limits;
    const Usage usage = any_usage(gpu);
    const int threads = 1 + any_below(max_block_threads);
    RC_ASSERT(best_occupancy(gpu, usage).warps >= occupancy_at(gpu, usage, threads).warps);
    RC_ASSERT((threads <= max_threads_for(gpu, usage.registers)) ==
              (usage.registers <= max_registers_for(gpu, threads)));
  }));
}

TEST(Gpus, AreFoundAsPeopleSpellThem) {
  for (const char* name : {"rtx3080", "RTX 3080", "NVIDIA GeForce RTX 3080"})
    EXPECT_EQ(find_gpu(name).title(), "RTX 3080 (sm_86)");
  for (const char* name : {"sm_90", "sm_90a", "9.0", "compute_90"})
    EXPECT_EQ(find_gpu(name).title(), "sm_90");
  EXPECT_EQ(find_gpu("NVIDIA H100 80GB HBM3").name, "H100");
  EXPECT_EQ(find_gpu("NVIDIA A100-SXM4-80GB").name, "A100 80GB");
  EXPECT_ANY_THROW(find_gpu("rtx9999"));
}

}  // namespace
}  // namespace kernfit

#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "model/arch.h"

namespace kernfit {

// The same on every supported GPU.
inline constexpr int warp_size = 32;
inline constexpr int max_block_threads = 1024;
inline constexpr int max_block_depth = 64;
inline constexpr int64_t max_grid_width = 2147483647;
inline constexpr int64_t max_grid_height = 65535;
inline constexpr int registers_per_sm = 65536;
inline constexpr int register_step = 8;  // A warp's registers are allocated 256 at a time.
inline constexpr int max_thread_registers = 255;
inline constexpr int64_t default_shared_limit = 49152;
inline constexpr int64_t default_stack_limit = 1024;
inline constexpr int64_t max_stack = 523712;  // The largest that an H100's driver accepted.
inline constexpr int portable_cluster_blocks = 8;

// The limits of one compute capability.
struct Capability {
  int sm;
  int threads_per_sm;
  int blocks_per_sm;
  int registers_per_block;
  int shared_kib_per_sm;
  int shared_kib_per_block;  // With the opt-in.
  int barriers_per_sm;       // 0 where barriers do not limit occupancy.
  int cluster_blocks;        // With the non-portable opt-in; 0 without clusters.
  bool tegra;                // Runs only machine code built for exactly this capability.

  int warps_per_sm() const { return threads_per_sm / warp_size; }
  int64_t shared_per_sm() const { return int64_t{shared_kib_per_sm} * 1024; }
  int64_t shared_per_block() const { return int64_t{shared_kib_per_block} * 1024; }
  int64_t reserved_shared() const { return sm >= 80 ? 1024 : 0; }
  int64_t shared_step() const { return sm >= 80 ? 128 : 256; }
  int register_partitions() const { return sm == 60 ? 2 : 4; }
  bool has_cooperative_launch() const { return sm >= 60; }
};

// A card, or a compute capability that stands for all of its cards.
struct Gpu {
  std::string name;
  const Capability* limits = nullptr;
  int multiprocessors = 0;  // 0 for a bare capability.
  int64_t memory_mib = 0;

  bool is_card() const { return multiprocessors != 0; }
  Arch arch() const { return {limits->sm}; }
  // "RTX 3080 (sm_86)" or "sm_86"
  std::string title() const;
};

std::span<const Gpu> known_capabilities();
std::span<const Gpu> known_cards();
// Null for an architecture whose limits are not known.
const Gpu* gpu_for(Arch arch);
// Takes "h100", "RTX 3080", "NVIDIA GeForce RTX 3080", "sm_86" or "8.6".
const Gpu& find_gpu(std::string_view name);

bool runs_machine_code(Arch gpu, Arch code);
bool compiles_ptx(Arch gpu, Arch code);
// Of two architectures that a GPU can run, whether its driver takes the first.
bool preferred(Arch first, Arch second);

}  // namespace kernfit

#pragma once

#include "model/report.h"

namespace kernfit {

// What a kernel takes of an SM.
struct Usage {
  int64_t registers = 0;
  int64_t shared = 0;  // Static and dynamic.
  int64_t barriers = 0;
};

Usage usage_of(const Function& kernel, int64_t dynamic_shared = 0);

// What the hardware sets aside for a block: whole steps of registers, for a multiple of four warps.
int64_t block_registers(int64_t registers, int64_t threads);
int max_threads_for(const Capability& gpu, int64_t registers);
// The most registers with which a block of `threads` launches.
int max_registers_for(const Capability& gpu, int64_t threads);

Occupancy occupancy_at(const Capability& gpu, const Usage& usage, int threads);
// At the block size that fills an SM best, the largest of equals.
Occupancy best_occupancy(const Capability& gpu, const Usage& usage);
// The most registers at which more blocks of `threads` fit than now; 0 if fewer registers do not help.
int next_register_step(const Capability& gpu, Usage usage, int threads);

// The device memory that the driver sets aside for a stack: it does so for every thread that fits on the GPU.
int64_t stack_reservation(const Gpu& gpu, int64_t stack);

Row make_row(const Function& function, const Gpu* gpu);

}  // namespace kernfit

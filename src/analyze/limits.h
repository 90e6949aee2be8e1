#pragma once

#include "model/verdict.h"

namespace kernfit {

// A kernel, on a GPU whose limits are known, and the launch that is asked of it.
struct Attempt {
  const Function& kernel;
  const Gpu& gpu;
  const Launch& launch;

  const Capability& limits() const { return *gpu.limits; }
  // The driver takes a block of one thread to mean the size that `__block_size__` fixed.
  Dim3 block() const {
    return launch.block == Dim3{} && kernel.bounds.grid_counts_clusters
               ? kernel.bounds.required_block.value_or(Dim3{})
               : launch.block;
  }
  int threads() const { return static_cast<int>(std::min<int64_t>(block().count(), 1 << 30)); }
  int64_t shared() const { return kernel.static_shared.value + launch.dynamic_shared; }
};

// Each adds a Limit only where it has something to say.
void judge_block(const Attempt& attempt, std::vector<Limit>& limits);
void judge_grid(const Attempt& attempt, std::vector<Limit>& limits);
void judge_cluster(const Attempt& attempt, std::vector<Limit>& limits);
void judge_cooperative(const Attempt& attempt, std::vector<Limit>& limits);

void judge_link(const Function& kernel, std::vector<Limit>& limits);
void judge_shared(const Attempt& attempt, std::vector<Limit>& limits);
void judge_stack(const Attempt& attempt, std::vector<Limit>& limits);
void judge_registers(const Attempt& attempt, std::vector<Limit>& limits);
void judge_reservation(const Attempt& attempt, std::vector<Limit>& limits);

}  // namespace kernfit

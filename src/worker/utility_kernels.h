#pragma once

#include "probe/driver.h"

namespace kernfit::worker {

// Both queue their work on the default stream.
class UtilityKernels {
 public:
  UtilityKernels();

  // Sets a byte of `marks` for each chunk in which the two differ.
  void mark_differences(CUdeviceptr first, CUdeviceptr second, uint64_t size, CUdeviceptr marks) const;
  // Keeps the GPU busy while the host queues a timed launch, so that the host's delays are not measured.
  void linger() const;

 private:
  CUfunction compare_words_ = nullptr;
  CUfunction compare_bytes_ = nullptr;
  CUfunction linger_ = nullptr;
};

}  // namespace kernfit::worker

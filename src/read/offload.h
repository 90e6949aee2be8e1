// The .llvm.offloading section, in which clang keeps relocatable CUDA code and OpenMP target code.
#pragma once

#include "read/fatbin.h"

namespace kernfit {

// The images for NVIDIA GPUs, as a fatbin would list them.
std::vector<FatbinEntry> read_offload_entries(Bytes section);

}  // namespace kernfit

#pragma once

#include "toolkit/process.h"

namespace kernfit {

// Kokkos hands C++ files to nvcc through a script, nvcc_wrapper. This is a command with the same device
// code as that script's, or nothing if `words` does not lead to it.
Words nvcc_command_of_kokkos(const Words& words);

}  // namespace kernfit

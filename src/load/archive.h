#pragma once

#include "load/blob.h"

namespace kernfit {

// Reads the members of a zip or tar archive or a compressed file, in memory and on all threads.
// Damage goes into the program's errors: compressed bytes do not show whether they hold CUDA code.
Program load_archive(const Blob& blob, const LoadOptions& options);

}  // namespace kernfit

#pragma once

#include "load/blob.h"
#include "read/host_file.h"

namespace kernfit {

// Reads the fatbins in these sections of a blob, on all threads.
Program load_fatbins(const Blob& blob, const std::vector<HostSection>& sections, const LoadOptions& options);

}  // namespace kernfit

#pragma once

#include "load/link_sets.h"
#include "load/load.h"
#include "toolkit/toolkit.h"

namespace kernfit {

// The units' code before and after nvlink, for each architecture. Where nvlink fails, a finding says why, and
// the relocatable code is left for the analysis to link.
Program load_device_link(Toolkit& toolkit, const DeviceLink& link, const LoadOptions& options);

}  // namespace kernfit

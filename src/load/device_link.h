#pragma once

#include "load/link_sets.h"
#include "load/load.h"
#include "toolkit/toolkit.h"

namespace kernfit {

// The units' code before and after nvlink, for each architecture. Where nvlink fails, a finding says why, and
// the relocatable code is left for the analysis to link.
Program load_device_link(Toolkit& toolkit, const DeviceLink& link, const LoadOptions& options);

// Replaces the spill figures that are not exact with those of `known`, the same code for the same
// architecture, where all of its functions of that name agree on them and on the frame.
void adopt_spills(Module& module, const Program& known);

}  // namespace kernfit

#pragma once

#include "search/workbench.h"
#include "tune/meter.h"

namespace kernfit {

// Replays the unchanged kernels, to learn which of them give the program's own output again. The others go
// to `reruns` if there is one, and if the unchanged build passes there. `folder` has the program's cubins.
std::vector<Finding> qualify(Workload& workload, Workbench& bench, Meter& replays, Meter* reruns,
                             double tolerance, const fs::path& folder);

}  // namespace kernfit

#pragma once

#include "analyze/selection.h"
#include "model/repair.h"
#include "model/rules.h"
#include "search/workbench.h"

namespace kernfit {

struct FixOptions {
  Scope scope;
  std::optional<Launch> launch;
  Rules rules;                       // For the launches of the other kernels.
  std::chrono::seconds budget{120};  // For the search, before its best is confirmed.
  size_t most_fixes = 0;             // That change the build. Changes to the launch alone are always listed.
};

// The result points into the workbench. Throws if the link fails for another reason than a register cap.
Repair find_fixes(Workbench& bench, const FixOptions& options);

}  // namespace kernfit

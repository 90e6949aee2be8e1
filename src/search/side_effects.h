// What a variant does to the launches that work today, which `fix` was not told about.
#pragma once

#include "analyze/selection.h"
#include "model/rules.h"
#include "search/workbench.h"

namespace kernfit {

// The kernels of the baseline that wait for their whole grid, and so need all of their blocks resident.
// Only a unit whose own files name a grid is looked into.
std::set<const Function*> grid_waiting_kernels(Workbench& bench);

struct KnownLaunches {
  const Rules& rules;
  const Patterns& named;               // The kernels that the command line gives a launch for,
  const std::optional<Launch>& given;  // and that launch.
};

// Says why one of these kernels of the baseline may stop working, or else nothing.
// What only the user can rule out goes to `conditions`.
std::string harm_of(Workbench& bench, const Variant& variant, const std::vector<Row>& kernels,
                    const KnownLaunches& launches, Words& conditions);

}  // namespace kernfit

// The edits that are worth a try for one kernel of the baseline. Each takes a -G build of the kernel's units,
// and throws if that fails. Register limits need no search: see Edit, and Workbench::definition_of.
#pragma once

#include "search/workbench.h"

namespace kernfit {

// For each of its device functions, the edit that turns the compiler's choice around. With `both_ways`, both.
Edits inlining_edits(Workbench& bench, const Function& kernel, bool both_ways = false);
// For each loop of the kernel and its device functions, with `value` left at 0.
Edits unroll_edits(Workbench& bench, const Function& kernel);
// For each constant local table of the kernel and its device functions.
Edits table_edits(Workbench& bench, const Function& kernel);
// For each parameter that may be a structure passed by value.
Edits grid_constant_edits(Workbench& bench, const Function& kernel);
// -dlto and -rdc off, where the build has -rdc and they can be made.
Edits link_edits(const Workbench& bench);

// The same for one function.
Edits loops_of(const Survey& survey, const Definition& function);
Edits tables_of(const Survey& survey, const Definition& function);
Edits copied_parameters_of(const Survey& survey, const Definition& kernel);

}  // namespace kernfit

// Why an edit changed a kernel's figures. Unlike two builds in a diff, both sides run the same source, so a
// call that comes or goes is a change of inlining, and gains need a reason as much as losses do.
#pragma once

#include "model/diff.h"
#include "model/evidence.h"

namespace kernfit {

struct ExplainedKernel {
  Explanation explanation;
  Evidence& evidence;
};

std::vector<std::string> causes_of_edit(const KernelDiff& kernel, const ExplainedKernel& before,
                                        const ExplainedKernel& after);

// Whether line information could name a part of its stack.
bool has_unnamed_data(const Explanation& explanation);

}  // namespace kernfit

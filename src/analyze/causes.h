// Why a kernel's figures changed, as far as the two builds show it.
#pragma once

#include "model/diff.h"
#include "model/explanation.h"

namespace kernfit {

// From the figures and the calls alone. With explanations, which take line information, it also tells a new
// function from one that is no longer inlined, and names local variables.
std::vector<std::string> find_causes(const KernelDiff& kernel, const Explanation* before = nullptr,
                                     const Explanation* after = nullptr);

// For all but the worst kernels of a diff: it leaves out the callees of one that reaches too many calls. Each
// takes a walk of its own, and thousands of kernels can share one large graph.
std::vector<std::string> find_causes_quickly(const KernelDiff& kernel);

}  // namespace kernfit

// One kernel that nvlink refuses fails its whole link, and then no kernel of that link exists.
#pragma once

#include "model/verdict.h"

namespace kernfit {

// Carries such a failure to the verdicts on the link's other kernels.
void judge_shared_links(const Program& program, Check& check);

// An error that names a kernel which breaks a link in `after`, and did not in `before`.
std::optional<Finding> describe_newly_broken_links(const Program& before, const Program& after);

}  // namespace kernfit

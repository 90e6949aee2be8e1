#pragma once

#include "analyze/selection.h"

namespace kernfit {

// The few things worth saying about these rows, each kind once, the gravest first.
std::vector<Finding> find_problems(const Program& program, const Selection& selection);

// Counts the entries that have no machine code. Nothing if there are none.
std::optional<Finding> describe_unread(const Program& program);

// "sm_80 and sm_86"
std::string arch_list(const std::vector<Arch>& archs);

}  // namespace kernfit

#pragma once

#include "analyze/selection.h"
#include "model/verdict.h"

namespace kernfit {

// What the driver will say to this launch of a kernel.
Verdict judge(const Row& row, const Launch& launch);
Verdict judge(const MissingCode& code, const Launch& launch);

// Adds a limit to a verdict that is already made, and makes it again.
void add_limit(Verdict& verdict, Limit limit);

}  // namespace kernfit

#pragma once

#include "model/evidence.h"

namespace kernfit {

// What the frames on a kernel's deepest chain hold. The bytes sum to its stack; none where that is unknown.
std::vector<StackPart> stack_parts(const Function& kernel, Evidence& evidence);

}  // namespace kernfit

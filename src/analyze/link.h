#pragma once

#include "model/program.h"

namespace kernfit {

// Completes a freshly loaded program: resolves its calls, links its relocatable modules as nvlink
// would, and drops the unlinked copy of whatever it also holds linked. Every analysis needs this first.
void link(Program& program);

}  // namespace kernfit

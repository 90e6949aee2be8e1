#pragma once

#include "model/program.h"

namespace kernfit {

// Completes a freshly loaded program: resolves its calls, links its relocatable modules as nvlink
// would, and drops the unlinked copy of whatever it also holds linked. Every analysis needs this first.
void link(Program& program);

// Such as vprintf and malloc, which no link needs to define.
bool driver_provides(Name name);

// Whether nvlink will refuse the static shared memory of a kernel and its callees. No opt-in raises that
// limit.
bool overflows_static_shared(const Function& kernel);

}  // namespace kernfit

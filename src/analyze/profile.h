#pragma once

#include "model/profile.h"
#include "support/pattern.h"

namespace kernfit {

// `loaded` holds the modules that the driver loaded. `files` holds the program's own code, and is only needed
// to explain why the driver found none for its GPU. Every failure is kept, whatever `kernels` says.
Profile profile_of(const Recording& recording, const Program& loaded, const Program& files,
                   const Patterns& kernels);

}  // namespace kernfit

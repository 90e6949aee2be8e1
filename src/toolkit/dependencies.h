#pragma once

#include "toolkit/cache.h"
#include "toolkit/steps.h"

namespace kernfit {

// Adds what these steps have read, and where a new header would change that. Returns the user's own files.
Words add_dependencies(std::span<const Step> steps, Dependencies& dependencies);

}  // namespace kernfit

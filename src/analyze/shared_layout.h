#pragma once

#include <span>

#include "analyze/call_index.h"

namespace kernfit {

// Sets each kernel's static shared memory to what nvlink will give it when it links these modules.
void lay_out_shared_memory(std::span<Module* const> modules, const CallIndex& index);

}  // namespace kernfit

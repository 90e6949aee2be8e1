#pragma once

#include <span>

#include "model/program.h"

namespace kernfit {

// Sets each kernel's static shared memory to what nvlink will give it when it links these modules.
void lay_out_shared_memory(std::span<Module* const> modules);

}  // namespace kernfit

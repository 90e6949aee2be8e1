#pragma once

#include "model/program.h"
#include "read/cubin_layout.h"

namespace kernfit {

// Fills in what a linker follows: calls between sections, addresses taken, and shared variables.
void read_links(const CubinFile& file, const CubinLayout& layout, Module& module);

}  // namespace kernfit

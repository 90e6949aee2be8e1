#pragma once

#include "model/program.h"
#include "read/cubin_layout.h"

namespace kernfit {

// Fills in what only the instructions tell: spills, `alloca`, and embedded callees' frames and calls.
void read_code(const CubinFile& file, const CubinLayout& layout, Module& module);

// Equal for functions with the same instructions, constants and references.
uint64_t hash_code(const CubinFile& file, const TextSection& text);

}  // namespace kernfit

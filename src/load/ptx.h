// Estimates of what the driver's JIT makes from PTX.
#pragma once

#include "load/load.h"
#include "read/fatbin.h"
#include "toolkit/toolkit.h"

namespace kernfit {

bool is_ptx(Bytes start);
// Whether PTX, or other text that spells its symbols out, can hold a kernel that these patterns match.
bool may_name_any(Bytes text, const Patterns& kernels);

// Assembles a PTX file for each GPU, or else for what the flags or the file itself name.
Program load_ptx_file(Toolkit& toolkit, const std::string& path, const Unit& settings,
                      const LoadOptions& options);

// Assembles the PTX that a GPU would fall back on, or without GPUs the newest. `program` holds what was read
// of these entries. PTX that cannot be assembled stays unread.
void assemble_fallbacks(Toolkit& toolkit, const std::vector<FatbinEntry>& entries, const Place& place,
                        const LoadOptions& options, Program& program);

}  // namespace kernfit

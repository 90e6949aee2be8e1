#pragma once

#include <string>

#include "read/cubin_file.h"
#include "support/name.h"

namespace kernfit {

struct DebugFunction {
  Name name;  // Stable between builds, as are those in `inlined`.
  std::string file;
  int line = 0;
  std::vector<Name> inlined;
};

// The functions that a -G cubin defines or has inlined.
std::vector<DebugFunction> read_debug_functions(const CubinFile& file);

}  // namespace kernfit

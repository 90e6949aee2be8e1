#pragma once

#include <string>

#include "support/name.h"

namespace kernfit {

struct DebugFunction {
  Name name;  // Stable between builds, as are those in `callees`.
  std::string file;
  int line = 0;
  bool is_kernel = false;
  std::vector<Name> callees;  // Inlined or called, or within reach of a call through a pointer.
};

// The functions that the PTX of a -G build defines or has inlined. ptxas would add nothing to this, and can
// take longer over a -G build than all other steps together.
std::vector<DebugFunction> read_debug_functions(std::string_view ptx);

}  // namespace kernfit

#pragma once

#include <string>
#include <vector>

#include "model/program.h"
#include "read/cubin.h"
#include "support/pattern.h"

namespace kernfit {

struct LoadOptions {
  // These two only save work: code that cannot matter to them may be left unread.
  std::vector<Arch> gpus;
  Patterns kernels;
  CubinOptions cubin;
};

// Reads files and folders, recognised by their content; "-" is standard input.
// A file that cannot be read adds a message to the program's errors, and nothing else.
Program load_inputs(const std::vector<std::string>& inputs, const LoadOptions& options);

}  // namespace kernfit

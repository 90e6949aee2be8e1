#pragma once

#include <string>
#include <vector>

namespace kernfit {

struct ProgramShape {
  unsigned seed = 0;
  int units = 1;
  bool recursion = false;
  bool pointers = false;
  bool weak_copies = false;  // Each unit defines one inline function its own way.
};

// CUDA sources, one for each unit, with a random call graph and random registers, frames and shared memory.
std::vector<std::string> random_program(const ProgramShape& shape);

}  // namespace kernfit

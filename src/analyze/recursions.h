#pragma once

#include <unordered_set>

#include "model/explanation.h"

namespace kernfit {

struct Cycles {
  // Nearest first: each function that calls itself, and for each group of functions that call one another,
  // the shortest cycle through the first that the kernel reaches.
  std::vector<Recursion> recursions;
  std::unordered_set<const Function*> members;  // Of any cycle.
};

Cycles find_cycles(const Function& kernel);

}  // namespace kernfit

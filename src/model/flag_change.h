#pragma once

#include <string>
#include <vector>

namespace kernfit {

// What to change in a build's nvcc commands.
struct FlagChange {
  std::string unit;  // A source file. Empty for every compile and the link.
  std::vector<std::string> add;
  std::vector<std::string> remove;

  bool operator==(const FlagChange&) const = default;
};

}  // namespace kernfit

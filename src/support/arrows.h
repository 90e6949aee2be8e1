#pragma once

#include "support/format.h"

namespace kernfit {

// "a -> b -> (9,000 more) -> z"
template <class Step, class Describe>
std::string arrows(const std::vector<Step>& path, Describe describe) {
  constexpr size_t shown_at_each_end = 4;
  const bool whole = path.size() <= 2 * shown_at_each_end + 1;
  std::vector<std::string> steps;
  for (size_t i = 0; i < path.size(); ++i) {
    if (whole || i < shown_at_each_end || i + shown_at_each_end >= path.size()) {
      steps.push_back(describe(path[i]));
    } else if (i == shown_at_each_end) {
      steps.push_back(formatted("({} more)", grouped(std::ssize(path) - 2 * int64_t{shown_at_each_end})));
    }
  }
  return joined(steps, " -> ");
}

}  // namespace kernfit

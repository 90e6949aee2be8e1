#pragma once

#include <string_view>

namespace kernfit {

// "build/lib/libfoo.a(src/bar.o)" -> "libfoo.a(src/bar.o)": what stays when the build folder moves.
constexpr std::string_view without_folders(std::string_view input) {
  // A folder may have brackets of its own, as in "Program Files (x86)", so members are found from the end.
  size_t end = input.size();
  for (size_t at = input.size(), depth = 0; at > 0 && (depth > 0 || input[at - 1] == ')'); --at) {
    if (input[at - 1] == ')') ++depth;
    if (input[at - 1] == '(' && --depth == 0) end = at - 1;
  }
  return input.substr(input.substr(0, end).find_last_of("/\\") + 1);
}

}  // namespace kernfit

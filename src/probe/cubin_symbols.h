#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernfit::probe {

struct CubinSymbols {
  std::vector<std::string> kernels;
  std::vector<std::string> variables;  // `__device__` and `__constant__`, without the compiler's own.
};

// Empty for anything but a whole cubin.
CubinSymbols symbols_of(std::string_view cubin);

}  // namespace kernfit::probe

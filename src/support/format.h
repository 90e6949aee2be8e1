#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kernfit {

// fmt's engine is compiled once, behind this function, which keeps every other file quick to build.
void append_arguments(std::string& out, fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
void append(std::string& out, fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  append_arguments(out, pattern, fmt::make_format_args(arguments...));
}

template <class... Args>
std::string formatted(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  std::string out;
  append_arguments(out, pattern, fmt::make_format_args(arguments...));
  return out;
}

// "180,224"
std::string grouped(int64_t number);
// "1 kernel", "3 kernels"
std::string counted(int64_t count, std::string_view noun);
// "1.5 GiB"
std::string binary_size(int64_t bytes);
std::string joined(const std::vector<std::string>& parts, std::string_view separator);
// "a, b, c and 4 more"
std::string listed(const std::vector<std::string>& parts, size_t most = 3);

}  // namespace kernfit

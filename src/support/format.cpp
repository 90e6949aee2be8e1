#include "support/format.h"

#include <fmt/format.h>

#include <array>

namespace kernfit {

void append_arguments(std::string& out, fmt::string_view pattern, fmt::format_args arguments) {
  fmt::memory_buffer buffer;
  fmt::vformat_to(fmt::appender(buffer), pattern, arguments);
  out.append(buffer.data(), buffer.size());
}

std::string grouped(int64_t number) {
  return number < 0 ? std::to_string(number) : fmt::to_string(fmt::group_digits(number));
}

std::string counted(int64_t count, std::string_view noun) {
  const bool sibilant = noun.ends_with("ch");
  return formatted("{} {}{}", grouped(count), noun, count == 1 ? "" : (sibilant ? "es" : "s"));
}

std::string binary_size(int64_t bytes) {
  if (bytes < 1024) return counted(bytes, "byte");
  auto value = static_cast<double>(bytes) / 1024;
  const std::array units{"KiB", "MiB", "GiB", "TiB"};
  size_t unit = 0;
  for (; value >= 1024 && unit + 1 < units.size(); ++unit) value /= 1024;
  return formatted("{:.1f} {}", value, units[unit]);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

std::string listed(const std::vector<std::string>& parts, size_t most) {
  if (parts.size() < 2) return joined(parts, "");
  const size_t leading = parts.size() > most ? most : parts.size() - 1;
  const std::string last =
      parts.size() > most ? grouped(static_cast<int64_t>(parts.size() - most)) + " more" : parts.back();
  return joined({parts.begin(), parts.begin() + static_cast<ptrdiff_t>(leading)}, ", ") + " and " + last;
}

}  // namespace kernfit

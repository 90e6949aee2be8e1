#include "model/launch.h"

#include <algorithm>
#include <array>
#include <limits>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {

int64_t Dim3::count() const {
  constexpr uint64_t most = uint64_t{1} << 62;
  const uint64_t plane = uint64_t{x} * y;
  return static_cast<int64_t>(z != 0 && plane > most / z ? most : plane * z);
}

std::string Dim3::text() const {
  if (z != 1) return formatted("{},{},{}", x, y, z);
  return y != 1 ? formatted("{},{}", x, y) : std::to_string(x);
}

Dim3 Dim3::parse(std::string_view text) {
  const std::string commas = replaced(text, "x", ",");
  const std::vector<std::string_view> parts = split(commas, ',');
  std::array<uint32_t, 3> sizes{1, 1, 1};
  for (size_t i = 0; i < parts.size(); ++i) {
    const int64_t size = to_integer(trimmed(parts[i])).value_or(-1);
    // "0x100" and "1,024" would otherwise read as two dimensions.
    const bool other_notation =
        parts[i].size() > 1 ? parts[i].starts_with('0') : text.starts_with("0x") && parts.size() == 2;
    if (i >= sizes.size() || size < 0 || size > std::numeric_limits<uint32_t>::max() || other_notation) {
      fail("'{}' is not a shape: give X, X,Y or X,Y,Z, such as 1024 or 16,16", text);
    }
    sizes[i] = static_cast<uint32_t>(size);
  }
  return {sizes[0], sizes[1], sizes[2]};
}

int64_t parse_size(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::string unit = lowercase(trimmed(text.substr(digits)));
  const int64_t number = to_integer(text.substr(0, digits)).value_or(-1);
  if (number >= 0 && number <= std::numeric_limits<uint32_t>::max()) {
    if (unit.empty() || unit == "b") return number;
    if (unit == "k" || unit == "kb" || unit == "kib") return number << 10;
    if (unit == "m" || unit == "mb" || unit == "mib") return number << 20;
  }
  fail("'{}' is not a size: give bytes, such as 49152 or 48K", text);
}

}  // namespace kernfit

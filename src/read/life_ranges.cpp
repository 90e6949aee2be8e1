#include "read/life_ranges.h"

#include "support/text.h"

namespace kernfit {

std::map<uint64_t, int> read_life_ranges(std::string_view listing) {
  constexpr std::string_view first_column = "// |";
  std::map<uint64_t, int> live;
  for (std::string_view line : split(listing, '\n')) {
    line = trimmed(line);
    const size_t table = line.find(first_column);
    if (table == std::string_view::npos || !line.starts_with("/*")) continue;
    const std::string_view cells = line.substr(table + first_column.size());
    const auto offset = to_integer(line.substr(2, line.find("*/") - 2), 16);
    const auto count = to_integer(trimmed(cells.substr(0, cells.find('|'))));
    if (offset && count) live[static_cast<uint64_t>(*offset)] = static_cast<int>(*count);
  }
  return live;
}

}  // namespace kernfit

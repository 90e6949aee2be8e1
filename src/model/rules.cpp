#include "model/rules.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {

PerMeasure<bool> Gate::by_default() {
  PerMeasure<bool> worse{};
  for (const MeasureInfo& each : measures) worse[each.measure] = each.fails_by_default;
  return worse;
}

Gate Gate::parse(const std::vector<std::string>& words) {
  Gate gate{.worse = {}, .needs_comparison = std::ranges::count(words, "default") != 0};
  std::vector<std::string> known{"default", "none", "incomparable", "added", "removed"};
  for (const MeasureInfo& each : measures) known.emplace_back(each.key);
  for (const std::string& word : words) {
    if (std::ranges::count(known, word) == 0) fail("'{}' is not one of {}", word, joined(known, ", "));
    for (const MeasureInfo& each : measures)
      gate.worse[each.measure] |= word == each.key || (word == "default" && each.fails_by_default);
    gate.incomparable |= word == "incomparable";
    gate.added |= word == "added";
    gate.removed |= word == "removed";
  }
  return gate;
}

}  // namespace kernfit

// What is compared between builds, and what a budget can limit.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "model/figure.h"

namespace kernfit {

// The gravest first. Spills include those of all callees; occupancy is in percent; `unbounded` is 0 or 1.
enum class Measure : uint8_t {
  max_block,
  occupancy,
  unbounded,
  spill_stores,
  spill_loads,
  stack,
  registers,
  static_shared,
  code_size,
};

struct MeasureInfo {
  Measure measure;
  std::string_view key;  // In JSON, in kernfit.toml and on the command line.
  std::string_view title;
  bool more_is_better;
  bool fails_by_default;
};

inline constexpr auto measures = std::to_array<MeasureInfo>({
    {Measure::max_block, "max_block", "largest block", true, true},
    {Measure::occupancy, "occupancy", "occupancy", true, true},
    {Measure::unbounded, "unbounded", "stack bound", false, true},
    {Measure::spill_stores, "spill_stores", "spill stores", false, true},
    {Measure::spill_loads, "spill_loads", "spill loads", false, true},
    {Measure::stack, "stack", "stack", false, true},
    {Measure::registers, "registers", "registers", false, false},
    {Measure::static_shared, "static_shared", "shared memory", false, false},
    {Measure::code_size, "code_size", "code size", false, false},
});

constexpr const MeasureInfo& info(Measure measure) { return measures[static_cast<size_t>(measure)]; }

template <class T>
struct PerMeasure : std::array<T, measures.size()> {
  T& operator[](Measure measure) { return this->at(static_cast<size_t>(measure)); }
  const T& operator[](Measure measure) const { return this->at(static_cast<size_t>(measure)); }
};

using Amounts = PerMeasure<std::optional<int64_t>>;

// Positive where `after` is worse.
constexpr int64_t worsening(Measure measure, int64_t before, int64_t after) {
  return info(measure).more_is_better ? before - after : after - before;
}

// "1,024", "12+", "~50%", "unbounded" or "?".
std::string measure_text(Measure measure, Figure figure);

}  // namespace kernfit

#pragma once

#include <cstdint>
#include <optional>

namespace kernfit {

// In rising order of trust.
enum class Certainty : uint8_t { unknown, estimate, lower_bound, exact };

// A count or a size that says how far it can be trusted. An unknown one is never shown as 0.
struct Figure {
  int64_t value = 0;
  Certainty certainty = Certainty::unknown;

  static constexpr Figure exact(int64_t value) { return {value, Certainty::exact}; }
  static constexpr Figure at_least(int64_t value) { return {value, Certainty::lower_bound}; }
  static constexpr Figure estimate(int64_t value) { return {value, Certainty::estimate}; }

  constexpr bool known() const { return certainty != Certainty::unknown; }
  constexpr bool is_exact() const { return certainty == Certainty::exact; }
  // Whether the real figure is at least `value`, so that it can prove a failure.
  constexpr bool proven() const { return certainty >= Certainty::lower_bound; }
  constexpr std::optional<int64_t> optional() const { return known() ? std::optional(value) : std::nullopt; }

  constexpr void weaken(Certainty at_most) { certainty = certainty < at_most ? certainty : at_most; }

  bool operator==(const Figure&) const = default;
};

}  // namespace kernfit

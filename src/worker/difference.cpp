#include "worker/difference.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace kernfit::worker {
namespace {

using protocol::Difference;
using protocol::Element;

constexpr double infinite = std::numeric_limits<double>::infinity();

double from_f64(uint64_t bits) { return std::bit_cast<double>(bits); }
double from_f32(uint32_t bits) { return std::bit_cast<float>(bits); }
double from_bf16(uint16_t bits) { return from_f32(uint32_t{bits} << 16); }
double from_f16(uint16_t bits) {
  const int exponent = (bits >> 10) & 31;
  const int fraction = bits & 1023;
  if (exponent == 31 && fraction != 0) return std::nan("");
  const double size = exponent == 31
                          ? infinite
                          : std::ldexp(fraction + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25);
  return (bits & 0x8000) != 0 ? -size : size;
}

template <class Bits, class Visit>
void for_each_unequal(std::string_view expected, std::string_view found, const Visit& visit) {
  for (size_t at = 0; at + sizeof(Bits) <= expected.size(); at += sizeof(Bits)) {
    Bits first;
    Bits second;
    std::memcpy(&first, expected.data() + at, sizeof first);
    std::memcpy(&second, found.data() + at, sizeof second);
    if (first != second) visit(first, second);
  }
}

template <class Bits>
Difference as_floats(std::string_view expected, std::string_view found, double (*value_of)(Bits)) {
  std::vector<double> sizes;
  for_each_unequal<Bits>(expected, found, [&](Bits first, Bits) {
    if (std::isfinite(value_of(first))) sizes.push_back(std::abs(value_of(first)));
  });
  const auto middle = sizes.begin() + static_cast<ptrdiff_t>(sizes.empty() ? 0 : (sizes.size() - 1) / 2);
  std::ranges::nth_element(sizes, middle);
  const double typical = sizes.empty() ? 0 : *middle;

  Difference difference;
  for_each_unequal<Bits>(expected, found, [&](Bits first, Bits second) {
    ++difference.elements;
    const double a = value_of(first);
    const double b = value_of(second);
    if (a == b || (std::isnan(a) && std::isnan(b))) return;
    const double error = std::isfinite(a) && std::isfinite(b)
                             ? std::abs(a - b) / std::max({std::abs(a), std::abs(b), typical})
                             : infinite;
    difference.largest = std::max(difference.largest, error);
  });
  const size_t whole = expected.size() / sizeof(Bits) * sizeof(Bits);
  if (expected.substr(whole) != found.substr(whole)) difference.add({1, infinite});
  return difference;
}

Difference as_integers(std::string_view expected, std::string_view found) {
  Difference difference;
  for (size_t at = 0; at < expected.size(); at += 4) {
    if (expected.substr(at, 4) != found.substr(at, 4)) difference.add({1, infinite});
  }
  return difference;
}

bool is_everyday(double value) { return value == 0 || (std::abs(value) > 1e-20 && std::abs(value) < 1e20); }
// As a float such a word is denormal or not a number.
bool is_small_integer(uint32_t bits) { return bits + (1U << 23) < 1U << 24; }

// For memory behind a struct or a void pointer. The low half of a double is noise, and read as a float it
// is often absurdly large or small. Where in doubt it is an integer, which no tolerance excuses.
Element guess_element(std::string_view expected, std::string_view found) {
  size_t words = 0;
  size_t floats = 0;
  size_t counters = 0;
  for_each_unequal<uint32_t>(expected, found, [&](uint32_t first, uint32_t second) {
    ++words;
    if (is_everyday(from_f32(first)) && is_everyday(from_f32(second))) ++floats;
    if (is_small_integer(first) && is_small_integer(second)) ++counters;
  });
  if (counters == 0 && floats * 10 >= words * 9) return Element::f32;
  size_t pairs = 0;
  size_t doubles = 0;
  for_each_unequal<uint64_t>(expected, found, [&](uint64_t first, uint64_t second) {
    ++pairs;
    if (is_everyday(from_f64(first)) && is_everyday(from_f64(second))) ++doubles;
  });
  // One low half in 256 looks like a small integer by chance.
  return counters * 20 <= words && doubles * 10 >= pairs * 9 ? Element::f64 : Element::integer;
}

}  // namespace

Difference difference_between(std::string_view expected, std::string_view found, Element element) {
  if (expected == found) return {};
  switch (element) {
    case Element::f16: return as_floats(expected, found, from_f16);
    case Element::bf16: return as_floats(expected, found, from_bf16);
    case Element::f32: return as_floats(expected, found, from_f32);
    case Element::f64: return as_floats(expected, found, from_f64);
    case Element::integer: return as_integers(expected, found);
    case Element::unknown: break;
  }
  Difference difference = difference_between(expected, found, guess_element(expected, found));
  difference.guessed = true;
  return difference;
}

}  // namespace kernfit::worker

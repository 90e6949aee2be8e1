#include "worker/difference.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>

namespace kernfit::worker {
namespace {

using protocol::Element;

template <class T>
protocol::Difference between(const std::vector<T>& first, const std::vector<T>& second, Element element) {
  const auto bytes = [](const std::vector<T>& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
  };
  return difference_between(bytes(first), bytes(second), element);
}

TEST(Difference, IsRelativeForEachFloatingType) {
  EXPECT_DOUBLE_EQ(between<float>({1, 8}, {1, 6}, Element::f32).largest, 0.25);
  EXPECT_DOUBLE_EQ(between<double>({1, 8}, {1, 6}, Element::f64).largest, 0.25);
  EXPECT_DOUBLE_EQ(between<uint16_t>({0x4800}, {0x4600}, Element::f16).largest, 0.25);
  EXPECT_DOUBLE_EQ(between<uint16_t>({0x4100}, {0x40c0}, Element::bf16).largest, 0.25);
}

TEST(Difference, ExcusesNoIntegerAndNoLostValue) {
  EXPECT_EQ(between<int>({1 << 30}, {(1 << 30) + 1}, Element::integer).largest, INFINITY);
  EXPECT_EQ(between<int>({7, 8}, {7, 9}, Element::unknown).largest, INFINITY);
  EXPECT_EQ(between<float>({1}, {NAN}, Element::f32).largest, INFINITY);
  EXPECT_EQ(between<float>({INFINITY}, {3e38F}, Element::f32).largest, INFINITY);
}

TEST(Difference, CountsTheSignOfZero) {
  EXPECT_EQ(between<float>({0.0F}, {-0.0F}, Element::f32).elements, 1);
}

TEST(Difference, JudgesACancelledSumByTheSizeOfItsNeighbours) {
  EXPECT_LT(between<float>({100, 200, 1e-6F}, {100.00001F, 200.00002F, -1e-6F}, Element::f32).largest, 1e-6);
}

TEST(Difference, TellsDoublesFromTheirValues) {
  std::vector<double> first;
  std::vector<double> second;
  for (int i = 1; i < 500; ++i) second.push_back(std::nextafter(first.emplace_back(std::sqrt(i + 0.1)), 0.0));
  const protocol::Difference difference = between(first, second, Element::unknown);
  EXPECT_LT(difference.largest, 1e-15);
  EXPECT_TRUE(difference.guessed);
}

RC_GTEST_PROP(Difference, NoticesAnyChangedBit, (std::vector<uint8_t> bytes)) {
  bytes.push_back(1);
  const auto element = static_cast<Element>(*rc::gen::inRange(0, 6));
  RC_ASSERT(between(bytes, bytes, element).elements == 0);
  std::vector<uint8_t> changed = bytes;
  changed[*rc::gen::inRange<size_t>(0, bytes.size())] ^= static_cast<uint8_t>(1 << *rc::gen::inRange(0, 8));
  RC_ASSERT(between(bytes, changed, element).elements == 1);
}

}  // namespace
}  // namespace kernfit::worker

#include "tune/statistics.h"

#include <gmock/gmock.h>

#include <random>

#include "analyze/occupancy.h"
#include "tune/moves.h"
#include "tune/replay_meter.h"

namespace kernfit {
namespace {

using protocol::Element;
using testing::ElementsAre;

// Noise of 5%, and now and then a run that takes three times as long.
Ratios noisy(std::mt19937& random, double ratio, size_t rounds) {
  const auto noise = [&] {
    return std::lognormal_distribution(0.0, 0.05)(random) * (random() % 20 == 0 ? 3 : 1);
  };
  Ratios ratios(rounds);
  for (double& each : ratios) each = ratio * noise() / noise();
  return ratios;
}

TEST(Statistics, TheIntervalHoldsTheTruthAndNoiseIsRarelyAGain) {
  std::mt19937 random(1);
  for (const size_t rounds : {6U, 15U, 41U}) {
    int missed = 0;
    int false_gains = 0;
    for (int i = 0; i < 1000; ++i) {
      const Speedup speedup = speedup_of(noisy(random, 0.8, rounds));
      missed += speedup.low > 1.25 || speedup.high < 1.25 ? 1 : 0;
      false_gains += speedup_of(noisy(random, 1, rounds)).is_gain() ? 1 : 0;
    }
    EXPECT_LT(missed, 55) << rounds;
    EXPECT_LT(false_gains, 30) << rounds;
  }
  EXPECT_TRUE(speedup_of(noisy(random, 0.9, 41)).is_gain());
}

TEST(Statistics, FewRoundsProveNothing) {
  EXPECT_FALSE(speedup_of(Ratios(5, 0.5)).is_gain());
  EXPECT_TRUE(speedup_of(Ratios(6, 0.5)).is_gain());
}

TEST(Statistics, UnchangedCodeCountsAsOne) {
  EXPECT_THAT(weighted_mean({{1, {0.5, 0.25, 9}}, {2, {}}, {1, {1.5, 0.75}}}), ElementsAre(1, 0.75));
  EXPECT_THAT(quotient({}, {0.5}), ElementsAre(2));
}

TEST(Moves, CapsAreTheLastCountsBeforeOccupancyFalls) {
  const Capability& gpu = *find_gpu("h100").limits;
  EXPECT_THAT(register_steps(gpu, 256, 0), ElementsAre(255, 128, 80, 64, 48, 40, 32));
  EXPECT_THAT(register_steps(gpu, 256, 100 * 1024), ElementsAre(255, 128));
}

TEST(Samples, StandForTheLaunchesOfTheirSize) {
  const auto sample = [](uint32_t grid, int64_t launch) {
    return WeightedSample{{.call = {.shape = {{grid, 1, 1}, {64, 1, 1}}}, .launch = launch}};
  };
  const auto shape = [](uint32_t grid, int64_t nanoseconds) {
    return std::pair(Launch{{64}, Dim3{grid}}, Tally{.nanoseconds = nanoseconds - 1});
  };
  std::vector<WeightedSample> samples{sample(8, 0), sample(1000, 0), sample(1000, 3)};
  weigh_samples(samples, {shape(1000, 600), shape(4000, 300), shape(9, 100)});
  std::vector<std::tuple<int64_t, double, bool>> found;
  found.reserve(samples.size());
  for (const WeightedSample& each : samples)
    found.emplace_back(each.sample.launch, each.weight, each.leading);
  EXPECT_THAT(found,
              ElementsAre(std::tuple(3, 450, true), std::tuple(0, 450, false), std::tuple(0, 100, false)));
}

TEST(Samples, TakeTheirTypesFromTheSignature) {
  // k(float4 const*, double*, unsigned int*, Body*, __half2*)
  protocol::Sample sample{.call = {"_Z1kPK6float4PdPjP4BodyP7__half2"}};
  for (uint8_t i = 0; i < 5; ++i) {
    sample.parameter_offsets.push_back(8U * i);
    sample.parameters.insert(sample.parameters.end(), {8, i, 0, 0, 0, 0, 0, 0});
    sample.regions.push_back({256U * i, 16});
  }
  EXPECT_THAT(elements_of(sample),
              ElementsAre(Element::f32, Element::f64, Element::integer, Element::unknown, Element::f16));
}

}  // namespace
}  // namespace kernfit

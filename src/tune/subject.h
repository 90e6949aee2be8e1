#pragma once

#include "gpu/journals.h"
#include "search/variant.h"

namespace kernfit {

// Up to this relative size, a difference in floating-point output counts as rounding.
inline constexpr double rounding_limit = 1e-2;

struct WeightedSample {
  protocol::Sample sample;
  double weight = 0;     // The nanoseconds of the launches that it stands for.
  bool leading = false;  // A first look replays only these.
};

// A kernel of the sources that the program launched.
struct Subject {
  const Function* kernel = nullptr;  // In the unchanged build.
  Tally tally;
  double share = 0;
  std::vector<Launch> launches;  // The hottest first.
  std::vector<WeightedSample> samples;
  double own_difference = 0;  // Between runs of the unchanged code.
  std::string unsound;        // Why it cannot be replayed.
  bool by_reruns = false;

  bool measurable() const { return unsound.empty() || by_reruns; }
};
using Subjects = std::vector<const Subject*>;

struct Workload {
  const Gpu* gpu = nullptr;
  std::vector<Subject> subjects;  // The hottest first.
};

// Throws if the program launched no kernel of these sources.
Workload workload_of(const Variant& baseline, const Journals& journals);

// Gives each sample the time of the launches that are most like it.
void weigh_samples(std::vector<WeightedSample>& samples, const std::vector<std::pair<Launch, Tally>>& shapes);

}  // namespace kernfit

#pragma once

#include <future>

#include "tune/statistics.h"
#include "tune/subject.h"

namespace kernfit {

enum class Care : uint8_t {
  outputs_only,  // Every sample is checked several times, and none is timed.
  first_look,
  thorough,
};

// One kernel, as one variant builds it.
struct Entry {
  const Subject* subject = nullptr;
  const Variant* variant = nullptr;

  const Function& kernel() const { return *variant->twin(*subject->kernel); }
};

struct Reading {
  VariantFate fate = VariantFate::timed;
  std::string why;
  protocol::Difference difference;
  bool varies = false;
  Ratios ratios;
};

// Not 0 if any bit differs, even only the sign of a zero.
inline double size_of(const protocol::Difference& difference) {
  return difference.elements == 0 ? 0 : std::max(difference.largest, 1e-16);
}

// Checks and times variants against the unchanged build.
class Meter {
 public:
  virtual ~Meter() = default;
  // One reading for each entry. The entries of one subject take turns in the same rounds.
  virtual std::vector<Reading> measure(const std::vector<Entry>& entries, Care care) = 0;
  // Roughly, for a first look at one entry.
  virtual double seconds_for(const Subject& subject) const = 0;

  // Keeps the cores and the GPU busy at once.
  std::vector<Reading> measure_during(const std::function<void()>& work, const std::vector<Entry>& entries,
                                      Care care) {
    auto readings = std::async(std::launch::async, [&] { return measure(entries, care); });
    work();
    return readings.get();
  }
};

}  // namespace kernfit

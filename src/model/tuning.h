// What `tune` found. It is plain values, and points into nothing.
#pragma once

#include <array>
#include <optional>

#include "model/finding.h"
#include "model/recipe.h"
#include "support/name.h"

namespace kernfit {

// How many times as fast as the unchanged build, with a 95% interval.
struct Speedup {
  static constexpr double least_gain = 1.01;

  double value = 1;
  double low = 1;
  double high = 1;
  int rounds = 0;

  bool is_gain() const { return low > 1 && value >= least_gain; }
};

// What the user must allow before a variant can be chosen.
struct Conditions {
  double difference = 0;  // The largest relative one in its output; 0 where every bit is the same.
  int max_block = 0;      // Larger blocks, which launch today, no longer would. 0 where all still do.
};

enum class VariantFate : uint8_t { timed, duplicate, not_built, cannot_launch, differs, faults, hangs };

constexpr std::string_view to_text(VariantFate fate) {
  return std::array{
      "timed", "duplicate", "not_built", "cannot_launch", "differs", "faults", "hangs"}[static_cast<size_t>(
      fate)];
}

// Of a kernel's hottest instance, at its hottest launch.
struct KernelResources {
  int64_t registers = 0;
  int64_t stack = 0;
  int64_t spill_bytes = 0;
  int blocks_per_sm = 0;
};

struct TriedVariant {
  std::vector<std::string> edits;
  VariantFate fate = VariantFate::timed;
  std::string why;                           // For any other fate.
  std::optional<KernelResources> resources;  // Where it was built.
  Speedup speedup;                           // This and the next are set where it was timed.
  double nanoseconds = 0;                    // Of an average launch.
  Conditions conditions;
  bool allowed = false;  // It was timed, and the user's options meet its conditions.
  bool chosen = false;   // The result began from its edits.
};

// The instances of a template count as one kernel, since they share each edit.
struct TunedKernel {
  Name name;
  int instances = 1;
  int64_t launches = 0;
  double nanoseconds = 0;  // Of an average launch in the program.
  double share = 0;        // Of the program's time on the GPU.
  int samples = 0;         // The launches that were replayed.
  bool by_reruns = false;
  std::string declined;                // Why it was not searched.
  std::vector<TriedVariant> variants;  // The fastest first, and then those that were dropped.
  KernelResources before;
  KernelResources after;  // This and the next are with the result.
  Speedup speedup;
};

struct Contribution {
  std::string edit;
  // Of the kernels that it changes, against the result without it. Nothing where the others need it.
  std::optional<Speedup> speedup;
};

// Edits that were built together and timed again.
struct Recommendation {
  Recipe recipe;
  std::vector<Contribution> contributions;  // Empty for an offer.
  Speedup speedup;                          // Of all the program's time on the GPU.
  Conditions conditions;
};

struct Tuning {
  std::string gpu;
  std::vector<TunedKernel> kernels;      // The hottest first.
  std::optional<Recommendation> result;  // Nothing means "keep what you have".
  std::vector<Recommendation> offers;    // Faster still, with conditions that the user has not allowed.
  std::vector<Finding> findings;
  double seconds = 0;      // Of the search.
  std::string stopped_by;  // "time" or "interrupt"; empty where the search ran out of ideas.
};

}  // namespace kernfit

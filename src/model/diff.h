// What changed between two builds, or how two kernels of one build differ.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "model/measure.h"
#include "model/verdict.h"

namespace kernfit {

enum class Trend : uint8_t { same, better, worse, incomparable };

constexpr std::string_view to_text(Trend trend) {
  return std::array{"same", "better", "worse", "incomparable"}[static_cast<size_t>(trend)];
}

// One measure of one kernel. The side that lacks the kernel is unknown.
struct Change {
  Figure before;
  Figure after;
  Trend trend = Trend::same;
  bool fails = false;
  bool allowed = false;  // It would fail, but is within its allowance.
};

// The worst first. `changed` is worse in something that passes, or differs only in the size of its code.
enum class Status : uint8_t { regressed, incomparable, changed, added, removed, improved, unchanged };
inline constexpr std::array statuses{Status::regressed, Status::incomparable, Status::changed,  Status::added,
                                     Status::removed,   Status::improved,     Status::unchanged};

constexpr std::string_view to_text(Status status) {
  return std::array{"regressed", "incomparable", "changed", "added", "removed", "improved", "unchanged"}
      [static_cast<size_t>(status)];
}

// One kernel on one GPU.
struct KernelDiff {
  Row before;  // Its function is null for an added kernel,
  Row after;   // and this one's for a removed kernel.
  Status status = Status::unchanged;
  bool fails = false;
  PerMeasure<Change> changes;
  std::vector<std::string> failures;  // Beyond the measures: launches that stop working, and budgets.
  std::vector<std::string> causes;    // As far as the inputs show them.
  std::string doubt;                  // Why some figures cannot be compared.
  std::optional<SourcePlace> source;
  // Only for two kernels of one build, and where the input has their machine code.
  std::optional<bool> identical_code;

  const Row& row() const { return after.function != nullptr ? after : before; }
  bool on_both_sides() const { return before.function != nullptr && after.function != nullptr; }
};

struct Diff {
  std::string before;  // The inputs as they were named; or the two kernels.
  std::string after;
  bool of_two_kernels = false;
  std::vector<KernelDiff> kernels;  // The worst first. Between builds, the unchanged are only counted.
  int64_t unchanged = 0;
  std::vector<Finding> findings;
  bool new_build_fails = false;    // Its log has errors, or its device link will fail.
  bool nothing_compared = false;   // No kernel is on both sides for one GPU.
  std::vector<Arch> lost_targets;  // GPUs on which some kernel ran, and no longer can.

  int64_t count(Status status) const {
    return status == Status::unchanged ? unchanged : std::ranges::count(kernels, status, &KernelDiff::status);
  }
  bool has_doubt() const { return nothing_compared || count(Status::incomparable) != 0; }
  bool fails() const {
    return std::ranges::any_of(kernels, &KernelDiff::fails) ||
           std::ranges::count(findings, Severity::error, &Finding::severity) != 0;
  }
};

}  // namespace kernfit

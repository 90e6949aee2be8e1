#pragma once

#include "tune/meter.h"
#include "tune/safety.h"

namespace kernfit {

// Under which conditions a variant may be chosen.
struct Allowance {
  double tolerance = 0;      // 0 means bit for bit.
  bool seen_blocks = false;  // As if the user had promised that no block is larger than those seen.

  bool operator==(const Allowance&) const = default;
};

// Some edits, and how they did.
struct Candidate {
  Edits edits;
  const Variant* variant = nullptr;  // It may also have other kernels' edits.
  Subjects changed;                  // By these edits.
  VariantFate fate = VariantFate::timed;
  std::string why;
  Conditions conditions;
  bool needs_promise = false;
  bool guessed_types = false;
  double saving = 0;  // Its part of the program's time on the GPU.

  bool meets(const Allowance& allowance) const {
    return fate == VariantFate::timed && conditions.difference <= allowance.tolerance &&
           (!needs_promise || allowance.seen_blocks);
  }
  void drop(VariantFate how, std::string reason) {
    fate = how;
    why = std::move(reason);
  }
};

// Decides each candidate's fate. It keeps the latest reading of each kernel's distinct machine code.
class Judge {
 public:
  // `reruns` is needed only for the subjects that say so.
  Judge(const Workload& workload, const Safety& safety, Meter& replays, Meter* reruns, double tolerance)
      : workload_(workload), safety_(safety), replays_(replays), reruns_(reruns), tolerance_(tolerance) {}

  // All that needs no GPU. `kernels` are those of the unchanged build that its edits can reach.
  void admit(Candidate& candidate, const Variant& variant, std::span<const Function* const> kernels) const;
  // A first look passes over code that has a reading already. `meanwhile` runs while the GPU replays.
  void measure(
      std::span<Candidate* const> candidates, Care care, const std::function<void()>& meanwhile = [] {});
  double seconds_for(const Candidate& candidate) const;

  // For the time of these subjects together.
  Ratios ratios(const Candidate& candidate, const Subjects& subjects) const;
  Speedup program_speedup(const Candidate& candidate) const;
  // Whether some kernel is faster beyond the noise, and all together are too.
  bool gains(const Candidate& candidate) const;

 private:
  using Key = std::pair<const Subject*, uint64_t>;

  static Key key_of(const Entry& entry) { return {entry.subject, code_identity(entry.kernel())}; }
  Meter& meter_of(const Subject& subject) const { return subject.by_reruns ? *reruns_ : replays_; }
  void keep(const std::vector<Entry>& entries, std::vector<Reading> readings);
  void score(Candidate& candidate) const;

  const Workload& workload_;
  const Safety& safety_;
  Meter& replays_;
  Meter* reruns_;
  double tolerance_;
  std::map<Key, Reading> readings_;
};

}  // namespace kernfit

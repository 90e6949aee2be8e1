// What `fix` found.
#pragma once

#include "model/trial.h"

namespace kernfit {

// Bytes of spill stores and loads in the code of a kernel and its callees.
struct SpillLoad {
  // About eight registers in a loop, or 64 outside one.
  static constexpr int64_t heavy = 256;

  int64_t bytes = 0;
  std::optional<int64_t> in_loops = 0;  // Nothing where the machine code does not show its loops.
  int64_t weight = 0;                   // Each loop around a byte makes it count eight times.
};

struct Fix {
  std::string summary;
  std::optional<int> block;                 // The smaller block, if it takes one.
  std::optional<Launch> launch;             // That works. Nothing where only a link was to be fixed.
  std::vector<std::string> launch_changes;  // What the host code must do differently.
  std::vector<std::string> conditions;      // What only the user can check. Without any, it is verified.
  Recipe recipe;
  std::vector<Row> rows;
  Impact impact;
  SpillLoad new_spills;  // Of the fixed kernel that gains most.
  int64_t cost = 0;

  bool spills_heavily() const { return new_spills.weight >= SpillLoad::heavy; }
};

struct Rejection {
  std::string summary;
  std::string reason;
};

struct Repair {
  std::vector<Verdict> verdicts;  // Of the unchanged build, the worst first.
  std::string link_problem;
  std::vector<Fix> fixes;  // The least costly first.
  std::vector<Rejection> rejected;
  std::vector<std::string> unfinished;  // What the time did not suffice for.

  bool is_needed() const {
    return !link_problem.empty() || std::ranges::count(verdicts, Outcome::fails, &Verdict::outcome) != 0;
  }
};

}  // namespace kernfit

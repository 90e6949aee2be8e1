// The edits that the search tries, and how it combines them.
#pragma once

#include <deque>

#include "search/workbench.h"
#include "tune/judge.h"

namespace kernfit {

// A kernel's definition, with the instances that the program launched.
struct Target {
  const Definition* definition = nullptr;
  Subjects subjects;                       // The hottest first.
  std::vector<const Function*> instances;  // Launched or not, of every architecture.
  double share = 0;
  std::deque<Candidate> candidates;
  const Candidate* chosen = nullptr;

  const Function& kernel() const { return *subjects.front()->kernel; }
  const Launch& launch() const { return subjects.front()->launches.front(); }
};

// A move is one edit, or a few that only make sense together.
using Moves = std::vector<Edits>;

// The most registers at each occupancy that a block of this size can have, the most first.
std::vector<int> register_steps(const Capability& gpu, int threads, int64_t shared);

// Register limits for `kernel`, which is some build of the target's. All are at an occupancy step.
Moves limit_moves(const Target& target, const Function& kernel, const Gpu& gpu, const Safety& safety,
                  bool seen_blocks);
// Linking, tables, parameters, inlining and unrolling: the likeliest first.
Moves code_moves(Workbench& bench, const Target& target);
// Other counts for the loops that these edits unroll.
Moves unroll_refinements(const Edits& edits);

bool is_limit(const Edit& edit);
// `move` replaces whatever it cannot stand beside.
Edits with_move(Edits edits, const Edits& move);
// The same for the same edits in any order.
std::string key_of(const Edits& edits);

}  // namespace kernfit

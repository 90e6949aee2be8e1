#pragma once

#include <set>

#include "tune/build_queue.h"

namespace kernfit {

// What is going on, how much of it is done, and the best speed-up of the program so far.
using TuneProgress = std::function<void(std::string_view activity, size_t done, size_t total, double best)>;

// What the search and the confirmation both work with.
struct TuneContext {
  Workbench& bench;
  const Gpu& gpu;
  const Safety& safety;
  Judge& judge;
  std::deque<Target>& targets;
  Allowance allowed;
  TuneProgress progress;
  Clock::duration measuring_period{};  // How much work may gather for one start of the worker.

  // What the user would allow by giving every option.
  Allowance widest() const { return {std::max(allowed.tolerance, rounding_limit), true}; }
};

// The best few with distinct code that meet the allowance. A further edit has to earn its place.
std::vector<Candidate*> leaders(Target& target, const Allowance& allowance, size_t most);

// Tries each move alone, and then combines the best for as long as that pays. The GPU times some variants
// while others compile. It fills each target's candidates, which stay valid if it is interrupted.
class Search {
 public:
  Search(TuneContext& context, Clock::time_point deadline)
      : context_(context), deadline_(deadline), queue_(context.bench, deadline) {}

  // Returns false if time ran out.
  bool run();
  // Times one batch of what is built.
  void measure();

 private:
  struct Unmeasured {
    Target* target;
    Candidate candidate;
    int generation;
    bool is_opening;
  };

  Moves first_moves(Target& target);
  Moves combinations(Target& target, const Allowance& allowance);
  std::vector<Pack> pack(std::vector<Moves> moves, int generation);
  void admit(const Pack& pack);
  void breed(bool idle);
  void explore();
  double best_speedup();

  TuneContext& context_;
  Clock::time_point deadline_;
  BuildQueue queue_;
  int generation_ = 0;
  size_t packs_done_ = 0;

  std::set<std::pair<const Target*, std::string>> proposed_;
  std::set<const Candidate*> explored_;
  std::map<const Target*, std::set<std::string>> code_moves_;
  std::deque<Unmeasured> unmeasured_;
};

}  // namespace kernfit

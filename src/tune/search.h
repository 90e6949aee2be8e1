#pragma once

#include <chrono>
#include <set>

#include "tune/moves.h"

namespace kernfit {

using Clock = std::chrono::steady_clock;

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

// Tries each move alone, and then combines the best for as long as that pays. It fills each target's
// candidates, which stay valid if it is interrupted.
class Search {
 public:
  Search(TuneContext& context, Clock::time_point deadline) : context_(context), deadline_(deadline) {}

  // Returns false if time ran out.
  bool run();
  // Times what is built and not yet timed.
  void measure(const std::function<void()>& meanwhile = [] {});

 private:
  using Proposal = std::pair<Target*, Edits>;
  using Pack = std::vector<Proposal>;  // One build.

  Moves first_moves(Target& target);
  Moves combinations(Target& target, const Allowance& allowance);
  std::vector<Pack> pack(std::vector<Moves> moves);
  bool try_packs(std::vector<Pack> packs, Clock::time_point until);
  void build(std::span<const Pack> packs, std::vector<Pack>& later);
  double best_speedup();
  // How long the GPU needs for what is built.
  std::chrono::duration<double> backlog() const;

  TuneContext& context_;
  Clock::time_point deadline_;
  std::set<std::pair<const Target*, std::string>> proposed_;
  std::map<const Target*, std::set<std::string>> code_moves_;
  std::deque<std::pair<Target*, Candidate>> unmeasured_;
};

}  // namespace kernfit

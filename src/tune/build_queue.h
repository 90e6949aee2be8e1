#pragma once

#include <condition_variable>
#include <future>
#include <list>

#include "tune/moves.h"

namespace kernfit {

using Clock = std::chrono::steady_clock;

// Edits within different kernels cannot affect each other, so one build tries several.
struct Pack {
  std::vector<std::pair<Target*, Edits>> proposals;
  int generation = 0;
  bool is_opening = false;  // The first on some core. It is built and timed however short the time is.
  const Variant* variant = nullptr;

  Edits edits() const;
};

// Builds packs on all cores and hands each over as it is done, so a slow one holds up no other.
class BuildQueue {
 public:
  BuildQueue(Workbench& bench, Clock::time_point deadline) : bench_(bench), deadline_(deadline) {}
  BuildQueue(const BuildQueue&) = delete;
  BuildQueue& operator=(const BuildQueue&) = delete;
  ~BuildQueue() { stop(); }

  // The latest generation goes first.
  void add(std::vector<Pack> packs);
  // Returns once there is something to take: at `patience`, or earlier if the cores run out of work.
  // Throws what a build threw.
  void wait(Clock::time_point patience);
  std::vector<Pack> take_built();
  // Begins no more, and waits for those that have begun.
  void stop();

  // Whether all of this generation are taken, but for a few that are slow to build.
  bool is_through(int generation) const;
  // Nothing more will come, unless it is added.
  bool is_idle() const;

  size_t added() const { return added_; }

 private:
  void build_next();
  bool may_begin() const;
  bool is_nearly_built(int generation) const;

  Workbench& bench_;
  Clock::time_point deadline_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Pack> waiting_;
  std::list<Pack> building_;
  std::list<Pack> built_;
  std::map<int, size_t> sizes_;  // Of each generation.
  size_t added_ = 0;

  bool stopped_ = false;
  bool reported_lull_ = false;
  std::exception_ptr error_;
  std::vector<std::future<void>> loops_;
};

}  // namespace kernfit

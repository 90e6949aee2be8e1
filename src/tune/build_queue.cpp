#include "tune/build_queue.h"

#include "support/parallel.h"

namespace kernfit {

Edits Pack::edits() const {
  Edits all;
  for (const auto& [target, edits] : proposals) {
    if (all != edits) all.insert(all.end(), edits.begin(), edits.end());
  }
  return all;
}

void BuildQueue::add(std::vector<Pack> packs) {
  if (packs.empty()) return;
  const std::scoped_lock lock(mutex_);
  for (Pack& pack : packs) {
    ++sizes_[pack.generation];
    pack.is_opening = added_++ < thread_limit() && pack.generation == 0;
    waiting_.push_back(std::move(pack));
  }
  waiting_.sort([](const Pack& first, const Pack& second) { return first.generation > second.generation; });

  reported_lull_ = false;
  loops_.push_back(std::async(std::launch::async, [this, count = packs.size()] {
    parallel_for(count, [&](size_t) { build_next(); });
  }));
}

bool BuildQueue::may_begin() const {
  return !waiting_.empty() && !stopped_ && (waiting_.front().is_opening || Clock::now() < deadline_);
}

void BuildQueue::build_next() {
  std::unique_lock lock(mutex_);
  // Each loop brings a thread of its own, which the limit does not know of.
  changed_.wait(lock, [&] { return building_.size() < thread_limit(); });
  if (!may_begin()) return changed_.notify_all();

  const auto pack = waiting_.begin();
  building_.splice(building_.end(), waiting_, pack);
  lock.unlock();
  try {
    pack->variant = bench_.build({pack->edits()}).front();
    lock.lock();
    built_.splice(built_.end(), building_, pack);
  } catch (...) {
    lock.lock();
    error_ = std::current_exception();
    stopped_ = true;
    building_.erase(pack);
  }
  changed_.notify_all();
}

void BuildQueue::wait(Clock::time_point patience) {
  std::unique_lock lock(mutex_);
  const auto is_over = [&] { return error_ || (!may_begin() && building_.empty()); };
  const auto is_lull = [&] {
    return !reported_lull_ && !may_begin() && is_nearly_built(sizes_.rbegin()->first);
  };
  changed_.wait_until(lock, patience, [&] { return is_over() || is_lull(); });
  changed_.wait(lock, [&] { return is_over() || !built_.empty(); });
  if (error_) std::rethrow_exception(error_);
  reported_lull_ |= is_lull();
}

std::vector<Pack> BuildQueue::take_built() {
  const std::scoped_lock lock(mutex_);
  std::vector<Pack> packs(std::make_move_iterator(built_.begin()), std::make_move_iterator(built_.end()));
  built_.clear();
  return packs;
}

void BuildQueue::stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopped_ = true;
  }
  loops_.clear();
}

bool BuildQueue::is_nearly_built(int generation) const {
  const auto slow = static_cast<size_t>(std::ranges::count(building_, generation, &Pack::generation));
  return std::ranges::count(waiting_, generation, &Pack::generation) == 0 &&
         (slow == 0 || slow <= std::min<size_t>(thread_limit() / 2, sizes_.at(generation) / 4));
}

bool BuildQueue::is_through(int generation) const {
  const std::scoped_lock lock(mutex_);
  return is_nearly_built(generation) && std::ranges::count(built_, generation, &Pack::generation) == 0;
}

bool BuildQueue::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return !error_ && !may_begin() && building_.empty() && built_.empty();
}

}  // namespace kernfit

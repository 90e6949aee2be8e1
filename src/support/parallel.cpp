#include "support/parallel.h"

#include <llvm/Support/Threading.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace kernfit {
namespace {

std::atomic<unsigned> chosen_limit = 0;
std::atomic<unsigned> working_threads = 1;

bool claim_thread() {
  unsigned working = working_threads;
  return working < thread_limit() && working_threads.compare_exchange_strong(working, working + 1);
}

class Loop {
 public:
  Loop(size_t count, const std::function<void(size_t)>& work) : count_(count), work_(work) {}

  void run() {
    std::vector<std::jthread> helpers;
    for (size_t index = next_++; index < count_; index = next_++) {
      for (size_t waiting = count_ - index - 1; waiting > 0 && claim_thread(); --waiting) {
        ++helping_;
        helpers.emplace_back([this] {
          for (size_t mine = next_++; mine < count_; mine = next_++) attempt(mine);
          leave();
        });
      }
      attempt(index);
    }
    leave();
    helpers.clear();
    if (error_) std::rethrow_exception(error_);
  }

 private:
  // The last to leave hands its place back to the caller, which goes on from there.
  void leave() {
    if (helping_-- != 0) --working_threads;
  }

  void attempt(size_t index) {
    try {
      work_(index);
    } catch (...) {
      const std::scoped_lock lock(error_mutex_);
      next_ = count_;
      if (!error_ || index < error_index_) {
        error_ = std::current_exception();
        error_index_ = index;
      }
    }
  }

  size_t count_;
  const std::function<void(size_t)>& work_;
  std::atomic<size_t> next_ = 0;
  std::atomic<size_t> helping_ = 0;
  std::mutex error_mutex_;
  std::exception_ptr error_;
  size_t error_index_ = 0;
};

}  // namespace

void set_thread_limit(unsigned limit) { chosen_limit = limit; }

unsigned thread_limit() {
  if (chosen_limit == 0) chosen_limit = llvm::hardware_concurrency().compute_thread_count();
  return chosen_limit;
}

void parallel_for(size_t count, const std::function<void(size_t)>& work) { Loop(count, work).run(); }

}  // namespace kernfit

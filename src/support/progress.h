#pragma once

#include <mutex>

#include "support/parallel.h"

namespace kernfit {

// As `parallel_for`. If there is a `progress`, it is told how many are done, by one thread at a time.
inline void parallel_for_with_progress(size_t count, const std::function<void(size_t, size_t)>& progress,
                                       const std::function<void(size_t)>& work) {
  std::mutex mutex;
  size_t done = 0;
  if (progress && count != 0) progress(done, count);
  parallel_for(count, [&](size_t i) {
    work(i);
    const std::scoped_lock lock(mutex);
    if (progress) progress(++done, count);
  });
}

}  // namespace kernfit

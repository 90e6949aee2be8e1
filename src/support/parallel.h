#pragma once

#include <cstddef>
#include <functional>

namespace kernfit {

// The most threads that work at once in the whole process. 0 means one for each core.
void set_thread_limit(unsigned limit);
unsigned thread_limit();

// Calls `work` for each index below `count`. Nested calls share the limit, so an inner loop takes over
// the threads that an outer one no longer needs. Rethrows the error of the lowest failing index.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

// The same for work too small to hand out one index at a time.
template <class Work>
void parallel_for_small(size_t count, const Work& work) {
  constexpr size_t batch = 512;
  parallel_for((count + batch - 1) / batch, [&](size_t first) {
    for (size_t i = first * batch; i < count && i < (first + 1) * batch; ++i) work(i);
  });
}

}  // namespace kernfit

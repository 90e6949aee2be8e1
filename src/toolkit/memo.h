#pragma once

#include <atomic>
#include <mutex>

#include "toolkit/process.h"

namespace kernfit {

// Results of single steps, kept in memory up to a limit.
class Memo {
 public:
  explicit Memo(size_t limit) : limit_(limit) {}

  bool enabled() const { return limit_ != 0; }
  // Nothing that it holds is older.
  fs::file_time_type began() const { return began_; }

  // What an earlier call made for this key, or else nothing, after running `make`.
  // A call waits for another that is making the same.
  std::optional<Words> recall_or(const Words& key, const std::function<Words()>& make);

 private:
  struct Entry {
    std::mutex mutex;
    std::optional<Words> result;
  };

  size_t limit_;
  fs::file_time_type began_ = fs::file_time_type::clock::now();
  std::atomic<size_t> used_ = 0;
  std::mutex mutex_;
  std::map<Words, Entry> entries_;
};

}  // namespace kernfit

#pragma once

#include <atomic>
#include <mutex>
#include <set>
#include <unordered_map>

#include "toolkit/process.h"

namespace kernfit {

// What a result was made from, besides its key.
struct Dependencies {
  std::set<std::string> tools;    // Known by their size and time.
  std::set<std::string> files;    // Known by their content, or by their absence.
  std::set<std::string> folders;  // Where a new header could hide one of the files.
};

// Results of CUDA's tools, in the user's cache folder. One that cannot be read or written only costs time.
// An entry is three lines of paths, as in Dependencies, a line with the digest of their state and of the
// result, and then the result.
class Cache {
 public:
  Cache();
  Cache(const Cache&) = delete;
  Cache& operator=(const Cache&) = delete;
  // Drops the least recently used entries that exceed the size limit.
  ~Cache();

  std::optional<std::string> find(const Words& key);
  // Stores nothing if a file has changed since the work `began`.
  void store(const Words& key, const Dependencies& dependencies, std::string_view result,
             fs::file_time_type began);

 private:
  fs::path entry_path(const Words& key) const;
  std::string seal(const Dependencies& dependencies, std::string_view result);
  const std::string& content_of(const std::string& path);

  fs::path folder_;  // Empty where there is no cache.
  uint64_t limit_ = 0;
  std::atomic<bool> grown_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, std::string> contents_;  // Units share most of their headers.
};

// Changes when the file is replaced or written.
std::string file_stamp(const std::string& path);

}  // namespace kernfit

#pragma once

#include <map>
#include <mutex>
#include <set>

#include "probe/cupti_library.h"
#include "probe/journal.h"
#include "probe/launch_call.h"

namespace kernfit::probe {

// Counts launches. What happens for the first time is written at once, and the rest with the totals.
class LaunchLog {
 public:
  explicit LaunchLog(Journal& journal) : journal_(journal) {}

  void launched(const LaunchCall& call, const char* symbol);
  void failed(const protocol::Call& call, CUfunction function, int code);
  void add_activity(const CUpti_ActivityKernel9& kernel);
  void add_dropped(size_t count);
  // A handle can come back for another kernel.
  void forget_handles();
  void write_totals(bool complete);

 private:
  // One name can belong to several builds of a kernel, which their figures tell apart.
  using Key = std::tuple<protocol::Call, int, int>;

  Journal& journal_;
  std::mutex seen_mutex_;
  std::set<std::pair<const void*, protocol::Shape>> seen_;
  std::mutex totals_mutex_;
  std::map<Key, protocol::Ran> ran_;
  std::map<Key, protocol::Failed> repeated_failures_;
  int64_t dropped_ = 0;
  bool changed_ = false;
};

}  // namespace kernfit::probe

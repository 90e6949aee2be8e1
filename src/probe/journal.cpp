#include "probe/journal.h"

#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <utility>

#include "probe/disk.h"

namespace kernfit::probe {

// The time keeps apart the processes of several machines, and sorts them by their start.
Journal::Journal(std::string folder)
    : folder_(std::move(folder)),
      stem_(std::to_string(std::chrono::system_clock::now().time_since_epoch().count()) + '-' +
            std::to_string(getpid())) {}

void Journal::append(std::string_view line) {
  const std::scoped_lock lock(mutex_);
  static bool warned = false;
  if (!append_to(path(stem_ + protocol::journal_suffix), line) && !std::exchange(warned, true))
    std::fprintf(stderr, "kernfit: cannot write in %s, so launches will be missing\n", folder_.c_str());
}

void Journal::replace_totals(std::string_view lines) const {
  replace_whole(path(stem_ + protocol::totals_suffix), lines);
}

}  // namespace kernfit::probe

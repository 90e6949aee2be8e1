#pragma once

#include <atomic>
#include <chrono>
#include <map>

#include "probe/disk.h"
#include "worker/inbox.h"

namespace kernfit::worker {

using Clock = std::chrono::steady_clock;

// In memory that the replaying process shares with the one that watches it.
struct Progress {
  static constexpr size_t nobody = SIZE_MAX;

  std::atomic<size_t> trial = 0;
  std::atomic<size_t> contender = nobody;  // Whose kernel is on the GPU.
  std::atomic<Clock::time_point> deadline = Clock::time_point::max();
  std::array<char, 256> error{};
};

// Contenders that ended an earlier process, by their cubin and kernel.
using Casualties = std::map<std::pair<std::string, std::string>, protocol::Performance>;

// Appends a result for each taken trial from `progress.trial` on, and for later batches. A fault ends CUDA in
// its process, so it then returns early, with `progress` naming the contender.
void replay(const std::string& folder, AddressSpace& addresses, const Casualties& casualties,
            Progress& progress);

// Replays in a child process, and starts another whenever a contender faults or hangs.
void supervise_replay(const std::string& folder, AddressSpace& addresses);

template <class Record>
void answer(const std::string& folder, const Record& record) {
  probe::append_to(folder + '/' + protocol::answers_file, protocol::line_of(record));
}

}  // namespace kernfit::worker

#include "worker/inbox.h"

#include <chrono>
#include <filesystem>
#include <thread>

#include "probe/disk.h"

namespace kernfit::worker {
namespace {

using namespace std::chrono_literals;

// After this the GPU is given up, also when kernfit was killed.
constexpr auto longest_wait = 30s;

std::vector<protocol::Trial> trials_in(const std::string& path) {
  return protocol::records_in<protocol::Trial>(probe::read_whole(path));
}

}  // namespace

Inbox::Inbox(const std::string& folder)
    : waiting_(folder + '/' + protocol::trials_file),
      taken_(folder + '/' + protocol::taken_file),
      stay_(folder + '/' + protocol::stay_file) {}

std::vector<protocol::Trial> Inbox::waiting() const { return trials_in(waiting_); }
std::vector<protocol::Trial> Inbox::taken() const { return trials_in(taken_); }

void Inbox::take() const { std::filesystem::rename(waiting_, taken_); }

bool Inbox::take_next(const AddressSpace& addresses) const {
  std::filesystem::remove(taken_);
  const auto end = std::chrono::steady_clock::now() + longest_wait;
  while (!std::filesystem::exists(waiting_)) {
    if (!std::filesystem::exists(stay_) || std::chrono::steady_clock::now() > end) return false;
    std::this_thread::sleep_for(1ms);
  }
  if (!addresses.covers(waiting())) return false;
  take();
  return true;
}

}  // namespace kernfit::worker

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "worker/replay.h"

namespace kernfit::worker {
namespace {

// Returns whether it had to be stopped. The driver ends a process's kernels with it.
bool outlives_deadline(pid_t child, const Progress& progress) {
  while (waitpid(child, nullptr, WNOHANG) == 0) {
    if (Clock::now() > progress.deadline.load()) {
      kill(child, SIGKILL);
      waitpid(child, nullptr, 0);
      return true;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return false;
}

}  // namespace

void supervise_replay(const std::string& folder, AddressSpace& addresses) {
  void* shared = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) throw std::bad_alloc();
  Casualties casualties;
  for (size_t next = 0;;) {
    Progress& progress = *new (shared) Progress;
    progress.trial = next;
    const pid_t child = fork();
    if (child < 0) throw std::runtime_error("cannot start a process to replay in");
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      replay(folder, addresses, casualties, progress);
      _exit(0);
    }
    const bool hung = outlives_deadline(child, progress);
    next = progress.trial;
    const std::vector<protocol::Trial> trials = Inbox(folder).taken();
    if (next >= trials.size()) break;
    if (progress.contender == Progress::nobody) {
      answer(folder, protocol::Result{next++, "the process that replays it crashed"});
      continue;
    }
    const protocol::Contender& culprit = trials[next].contenders[progress.contender];
    casualties[{culprit.cubin, culprit.kernel}] = {hung ? protocol::Fate::hung : protocol::Fate::faulted,
                                                   progress.error.data()};
  }
}

}  // namespace kernfit::worker

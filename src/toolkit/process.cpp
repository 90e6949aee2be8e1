// LLVM's process functions set neither a working folder nor a process group, so this file calls POSIX.
#include "toolkit/process.h"

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/FileSystem.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <mutex>

#include "support/error.h"
#include "toolkit/interrupt.h"

namespace kernfit {
namespace {

constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT};
constexpr int signal_check_ms = 50;

std::atomic<int> pending_signal = 0;
std::mutex deferral_mutex;
int deferrals = 0;
std::array<struct sigaction, ending_signals.size()> earlier_actions;

Words environment_with(const Variables& variables) {
  Words entries;
  for (const auto& [name, value] : variables) entries.push_back(formatted("{}={}", name, value));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!variables.contains(std::string(*entry, std::strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  return entries;
}

std::vector<char*> c_strings(const Words& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

// The child leads a process group, so that its own children can be stopped with it.
pid_t spawn(const Process& process, int output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, process.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, process.words.front().c_str(), &actions, &attributes,
                  c_strings(process.words).data(), c_strings(environment_with(process.variables)).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    fail("cannot run {} in {}: {}", process.words.front(), process.folder.string(),
         std::generic_category().message(error));
  }
  return child;
}

std::string read_to_end(int input, pid_t child, const std::function<bool()>& is_late) {
  std::string text;
  std::array<char, 4096> block{};
  while (true) {
    if (pending_signal != 0 || is_late()) kill(-child, SIGKILL);
    if (pollfd wanted{input, POLLIN, 0}; poll(&wanted, 1, signal_check_ms) <= 0) continue;
    const ssize_t size = read(input, block.data(), block.size());
    if (size > 0) text.append(block.data(), static_cast<size_t>(size));
    if (size == 0 || (size < 0 && errno != EINTR)) return text;
  }
}

class SystemRunner : public ProcessRunner {
 public:
  Finished run(const Process& process) override {
    stop_if_interrupted();
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("cannot open a pipe for {}", process.words.front());
    const auto close_input = llvm::make_scope_exit([&] { close(ends[0]); });
    const pid_t child = [&] {
      const auto close_output = llvm::make_scope_exit([&] { close(ends[1]); });
      return spawn(process, ends[1]);
    }();
    const auto deadline = std::chrono::steady_clock::now() + process.time_limit;
    const auto is_late = [&] {
      return process.time_limit.count() != 0 && std::chrono::steady_clock::now() > deadline;
    };
    Finished finished{.output = read_to_end(ends[0], child, is_late)};
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
    stop_if_interrupted();
    if (WIFSIGNALED(status) && is_late()) {
      fail("{} timed out after {:g} s", fs::path(process.words.front()).filename().string(),
           std::chrono::duration<double>(process.time_limit).count());
    }
    if (WIFSIGNALED(status))
      fail("{} was ended by signal {}\n{}", process.words.front(), WTERMSIG(status), finished.output);
    finished.succeeded = WEXITSTATUS(status) == 0;
    return finished;
  }
};

}  // namespace

void stop_if_interrupted() {
  if (pending_signal != 0) fail("interrupted");
}

bool take_interrupt() {
  int expected = SIGINT;
  return pending_signal.compare_exchange_strong(expected, 0);
}

ProcessRunner& system_runner() {
  static SystemRunner runner;
  return runner;
}

ScratchFolder::DeferredSignals::DeferredSignals() {
  const std::scoped_lock lock(deferral_mutex);
  if (deferrals++ != 0) return;
  struct sigaction defer{};
  defer.sa_handler = [](int signal) { pending_signal = signal; };
  defer.sa_flags = SA_RESTART;
  for (size_t i = 0; i < ending_signals.size(); ++i) {
    sigaction(ending_signals[i], nullptr, &earlier_actions[i]);
    if (earlier_actions[i].sa_handler != SIG_IGN) sigaction(ending_signals[i], &defer, nullptr);
  }
}

ScratchFolder::DeferredSignals::~DeferredSignals() {
  const std::scoped_lock lock(deferral_mutex);
  if (--deferrals != 0) return;
  for (size_t i = 0; i < ending_signals.size(); ++i)
    sigaction(ending_signals[i], &earlier_actions[i], nullptr);
  if (pending_signal == 0) return;
  std::signal(pending_signal, SIG_DFL);
  std::raise(pending_signal);
}

ScratchFolder::ScratchFolder() {
  stop_if_interrupted();
  llvm::SmallString<128> path;
  if (const std::error_code error = llvm::sys::fs::createUniqueDirectory("kernfit", path))
    fail("cannot make a temporary folder: {}. Set TMPDIR to a writable one", error.message());
  path_ = fs::absolute(path.str().str());
  std::error_code ignored;
  fs::permissions(path_, fs::perms::owner_all, ignored);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kernfit

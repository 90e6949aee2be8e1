#include "gpu/foreground.h"

#include <fcntl.h>
#include <llvm/ADT/ScopeExit.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>

#include "support/error.h"

namespace kernfit {
namespace {

constexpr std::array passed_signals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM};

std::atomic<pid_t> child = 0;
std::atomic<int> early_signal = 0;

void pass_on(int signal, siginfo_t* details, void* /*context*/) {
  if (child == 0) early_signal = signal;
  // The terminal sends its signals to the program too.
  if (child != 0 && details->si_code != SI_KERNEL && details->si_pid != child) kill(child, signal);
}

pid_t start(const Words& words, const fs::path& log) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  if (!log.empty()) {
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                     0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  }
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(),
                         [](auto& word) { return const_cast<char*>(word.c_str()); });
  pid_t started = 0;
  const int error = posix_spawnp(&started, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) fail("cannot run {}: {}", words.front(), std::generic_category().message(error));
  return started;
}

}  // namespace

Ending run_in_foreground(const Words& words, const fs::path& log) {
  std::array<struct sigaction, passed_signals.size()> earlier{};
  struct sigaction pass{};
  pass.sa_sigaction = pass_on;
  pass.sa_flags = SA_SIGINFO | SA_RESTART;
  for (size_t i = 0; i < passed_signals.size(); ++i) {
    sigaction(passed_signals[i], nullptr, &earlier[i]);
    if (earlier[i].sa_handler != SIG_IGN) sigaction(passed_signals[i], &pass, nullptr);
  }
  const auto restore = llvm::make_scope_exit([&] {
    for (size_t i = 0; i < passed_signals.size(); ++i) sigaction(passed_signals[i], &earlier[i], nullptr);
    child = 0;
  });
  child = start(words, log);
  if (const int signal = early_signal.exchange(0)) kill(child, signal);
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return WIFSIGNALED(status) ? Ending{128 + WTERMSIG(status), WTERMSIG(status)} : Ending{WEXITSTATUS(status)};
}

void die_like(const Ending& ending) {
  if (ending.signal == 0) return;
  // The program has left the only core file that is of use.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  std::signal(ending.signal, SIG_DFL);
  std::raise(ending.signal);
}

}  // namespace kernfit

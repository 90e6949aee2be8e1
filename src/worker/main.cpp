// The part of kernfit that runs where the GPU is, perhaps under a launcher such as srun.
//   kernfit-worker FOLDER devices
//   kernfit-worker FOLDER watch SECONDS PROGRAM ARG...
//   kernfit-worker FOLDER replay
#include <sys/personality.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <filesystem>

#include "worker/replay.h"

namespace kernfit::worker {
namespace {

constexpr int exit_refused = 2;
constexpr const char* injection_variable = "CUDA_INJECTION64_PATH";
constexpr const char* own_path = "/proc/self/exe";

[[noreturn]] void refuse(const std::string& message) { throw std::runtime_error(message); }

void refuse_other_profilers() {
  for (const char* variable : {injection_variable, "NV_COMPUTE_PROFILER_PERFWORKS_DIR"}) {
    if (const char* value = std::getenv(variable); value != nullptr && *value != '\0')
      refuse(std::string("another profiler is attached: ") + variable + " is " + value);
  }
}

void report_devices(const std::string& folder) {
  if (probe::driver_library() == nullptr) refuse("no GPU found: there is no NVIDIA driver (libcuda.so.1)");
  if (const CUresult result = CU(cuInit)(0); result != CUDA_SUCCESS)
    refuse("no GPU found: the driver says \"" + probe::error_text(result) + '"');
  const std::vector<protocol::Device> devices = probe::list_devices();
  if (devices.empty()) refuse("no GPU found: the driver lists none");
  for (const protocol::Device& device : devices) answer(folder, device);
}

template <class Work>
int or_refusal(const std::string& folder, const Work& work) {
  try {
    work();
    return 0;
  } catch (const std::exception& error) {
    answer(folder, protocol::Refusal{error.what()});
    return exit_refused;
  }
}

// The program takes over this process, so the driver is tried in another.
void watch(const std::string& folder, const char* seconds, char** program) {
  const pid_t child = fork();
  if (child == 0) _exit(or_refusal(folder, [&] { report_devices(folder); }));
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) refuse("no GPU found");
  const std::filesystem::path probe =
      std::filesystem::read_symlink(own_path).parent_path() / protocol::probe_file;
  setenv(injection_variable, probe.c_str(), 1);
  setenv(protocol::folder_variable, folder.c_str(), 1);
  alarm(static_cast<unsigned>(std::stoul(seconds)));
  execvp(program[0], program);
  refuse(std::string("cannot run ") + program[0] + ": " + std::strerror(errno));
}

void replay_trials(const std::string& folder, char** words) {
  const Inbox inbox(folder);
  AddressSpace addresses(inbox.waiting());
  constexpr const char* attempts_variable = "KERNFIT_LAYOUT_ATTEMPTS";
  const char* earlier = std::getenv(attempts_variable);
  if (const std::string attempts = earlier == nullptr ? "" : earlier;
      !addresses.is_free() && attempts.size() < 8) {
    setenv(attempts_variable, (attempts + '+').c_str(), 1);
    // A new start has a new random layout, and where the system allows, one far from the usual.
    personality(static_cast<unsigned>(personality(0xffffffff)) ^ ADDR_COMPAT_LAYOUT);
    execv(own_path, words);
  }
  inbox.take();
  supervise_replay(folder, addresses);
}

int run(int count, char** words) {
  const std::string task = count > 2 ? words[2] : "";
  if (task != "devices" && task != "replay" && (task != "watch" || count < 5)) {
    std::fputs("This program is a part of kernfit, which starts it. See `kernfit run --help`.\n", stderr);
    return exit_refused;
  }
  const std::string folder = words[1];
  if (access(folder.c_str(), W_OK) != 0) {
    std::fprintf(stderr, "kernfit: the GPU's machine cannot write in %s. Give a --work-dir that it shares\n",
                 folder.c_str());
    return exit_refused;
  }
  return or_refusal(folder, [&] {
    refuse_other_profilers();
    if (task == "devices") report_devices(folder);
    if (task == "watch") watch(folder, words[3], words + 4);
    if (task == "replay") replay_trials(folder, words);
  });
}

}  // namespace
}  // namespace kernfit::worker

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  return kernfit::worker::run(argc, argv);
}

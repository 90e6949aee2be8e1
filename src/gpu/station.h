#pragma once

#include <future>

#include "gpu/journals.h"
#include "toolkit/process.h"

namespace kernfit {

struct StationOptions {
  std::string launcher;  // Such as "srun -G1". It is split into words, and reaches no shell.
  fs::path work_folder;
};

struct WatchOptions {
  Words sampled_kernels;  // Bare names.
  fs::path log;           // Takes the program's output, if it is given.
  unsigned seconds = 0;   // After these it gets SIGALRM. 0 for no limit.
};

// The machine with the GPU. All work there is done by the worker program, through a folder that lasts as
// long as this does. Each member throws if there is no GPU, or another profiler is attached.
class Station {
 public:
  explicit Station(const StationOptions& options);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  ~Station();

  std::vector<Gpu> gpus();
  // Runs the program under the probe.
  Journals watch(const Words& program, const WatchOptions& options = {});
  // Runs a command there, without the probe.
  Finished run(const Words& command);

  // Returns the name under which trials can use it.
  std::string add_cubin(std::string_view image);
  // One result for each trial, in order. Without a launcher, the worker stays for the next call.
  std::vector<protocol::Result> replay(const std::vector<protocol::Trial>& trials);

  bool has_launcher() const { return !launcher_.empty(); }
  const fs::path& folder() const { return folder_; }

 private:
  Words launched(const Words& command) const;
  Words worker_command(const Words& task);
  std::string answers() const;
  std::string answers_after(const Finished& finished) const;
  void submit(const std::vector<protocol::Trial>& trials);
  bool await_answers();
  void dismiss_replayer();

  ScratchFolder scratch_;  // Also keeps Ctrl-C from leaving the other folder behind.
  Words launcher_;
  fs::path folder_;
  std::future<Finished> replayer_;
};

}  // namespace kernfit

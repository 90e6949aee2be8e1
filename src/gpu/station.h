#pragma once

#include "gpu/journals.h"
#include "toolkit/process.h"

namespace kernfit {

struct StationOptions {
  std::string launcher;  // Such as "srun -G1". It is split into words, and reaches no shell.
  fs::path work_folder;
};

// Replays samples. Tests put a model of a GPU behind it.
class Replayer {
 public:
  virtual ~Replayer() = default;
  // Returns the name under which trials can use it.
  virtual std::string add_cubin(std::string_view image) = 0;
  // One result for each trial, in order.
  virtual std::vector<protocol::Result> replay(const std::vector<protocol::Trial>& trials) = 0;
};

// The machine with the GPU. All work there is done by the worker program, through a folder that lasts as
// long as this does. Each member throws if there is no GPU, or another profiler is attached.
class Station : public Replayer {
 public:
  explicit Station(const StationOptions& options);
  Station(const Station&) = delete;
  Station& operator=(const Station&) = delete;
  ~Station() override;

  std::vector<Gpu> gpus();
  // Runs the program under the probe, and samples launches of the kernels with these bare names.
  // Its output goes to `log`, if that is given.
  Journals watch(const Words& program, const Words& sampled_kernels = {}, const fs::path& log = {});
  // Runs a command there, without the probe.
  Finished run(const Words& command);

  std::string add_cubin(std::string_view image) override;
  std::vector<protocol::Result> replay(const std::vector<protocol::Trial>& trials) override;

  const fs::path& folder() const { return folder_; }

 private:
  Words launched(const Words& command) const;
  Words worker_command(const Words& task);
  std::string answers() const;
  std::string ask(const std::string& task);

  ScratchFolder scratch_;  // Also keeps Ctrl-C from leaving the other folder behind.
  Words launcher_;
  fs::path folder_;
};

}  // namespace kernfit

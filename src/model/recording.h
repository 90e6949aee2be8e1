// What the probe saw of a running program.
#pragma once

#include <deque>

#include "model/finding.h"
#include "model/gpu.h"
#include "model/launch.h"

namespace kernfit {

// How a process ended.
struct Ending {
  int exit_code = 0;
  int signal = 0;

  bool succeeded() const { return exit_code == 0 && signal == 0; }
};

// What the driver says of a kernel. No registers means that it said nothing.
struct DriverFigures {
  int registers = 0;
  int static_shared = 0;
  int local = 0;
  int max_threads = 0;  // This and the next are 0 for a launch that succeeded.
  int max_dynamic_shared = 0;
};

struct Tally {
  int64_t count = 0;
  int64_t in_graphs = 0;
  int64_t timed = 0;
  int64_t nanoseconds = 0;

  void add(const Tally& other) {
    count += other.count;
    in_graphs += other.in_graphs;
    timed += other.timed;
    nanoseconds += other.nanoseconds;
  }
};

struct RecordedError {
  int code = 0;  // 0 where the launch succeeded.
  std::string name;
  std::string text;
};

struct RecordedLaunch {
  Name kernel;
  const Gpu* gpu = nullptr;  // Null where its limits are not known.
  Launch launch;
  DriverFigures figures;
  Tally tally;
  RecordedError error;
};

// It moves but is never copied, as launches point to its GPUs.
struct Recording {
  std::deque<Gpu> gpus;
  std::vector<RecordedLaunch> launches;  // Those that failed are in the order of their first failure.
  std::vector<std::string> cubins;       // The files of the modules that were loaded.
  std::vector<std::string> programs;     // Of the processes that used CUDA.
  std::vector<Finding> findings;
  std::string refusal;  // Why some process could not be watched.
  Ending ending;
};

}  // namespace kernfit

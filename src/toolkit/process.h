#pragma once

#include <chrono>
#include <map>
#include <string>
#include <vector>

#include "support/files.h"

namespace kernfit {

using Words = std::vector<std::string>;
using Variables = std::map<std::string, std::string>;

struct Process {
  Words words;  // The first is the program's path. No shell sees them.
  fs::path folder;
  Variables variables;                     // On top of this process's environment.
  std::chrono::milliseconds time_limit{};  // 0 for none.
};

struct Finished {
  bool succeeded = false;
  std::string output;  // Both streams.
};

class ProcessRunner {
 public:
  virtual ~ProcessRunner() = default;
  // Safe to call from several threads. Throws if the program cannot be started, or runs out of time.
  virtual Finished run(const Process& process) = 0;
};

ProcessRunner& system_runner();
// Throws once Ctrl-C was pressed. For code that carries on after other errors.
void stop_if_interrupted();

// A private temporary folder. While any exists, Ctrl-C first stops the system runner's processes and unwinds,
// and ends this program only once the last folder is removed.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  struct DeferredSignals {
    DeferredSignals();
    ~DeferredSignals();
  };

  DeferredSignals signals_;
  fs::path path_;
};

}  // namespace kernfit

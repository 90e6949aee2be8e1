#pragma once

#include <atomic>
#include <chrono>
#include <memory>

#include "probe/allocations.h"
#include "probe/driver.h"
#include "probe/journal.h"
#include "probe/launch_call.h"
#include "probe/memory_store.h"

namespace kernfit::probe {

// Saves the memory of a few launches of each kernel, before and after the program's own launch. It only
// reads: variants run in another process, so the program never sees what they write.
class Sampler {
 public:
  Sampler(Journal& journal, const protocol::Request& request);
  static std::vector<CUpti_CallbackId> callback_ids();

  // Takes the exit of any other driver call.
  void follow(CUpti_CallbackId id, const void* parameters, CUresult result);
  void module_loaded(const std::string& file, std::string_view cubin);
  void context_ends(CUcontext context) { allocations_.forget(context); }

  void before(const LaunchCall& call, const char* symbol);
  void after(const LaunchCall& call, bool launched);

 private:
  using Clock = std::chrono::steady_clock;

  struct Cubin {
    std::string file;
    std::vector<std::string> variables;
  };
  struct Kernel {
    std::map<decltype(protocol::size_class({})), int64_t> launches;
    int samples = 0;
    double most_threads = 0;
    double sampling_seconds = 0;
    double latest_seconds = 0;  // Of its latest sample on the GPU.
  };
  struct Pending {
    std::unique_lock<std::mutex> turn;
    protocol::Sample sample;
    Clock::time_point began = Clock::now();
    Stopwatch stopwatch;
  };

  bool wants(std::string_view kernel) const;
  std::optional<int64_t> due(const protocol::Call& call);
  void save_memory(protocol::Sample& sample, CUfunction function, const Cubin& cubin);
  void give_up(const std::string& kernel, const std::string& why);

  Journal& journal_;
  std::vector<std::string> names_;
  Allocations allocations_;
  std::atomic<int> recording_graphs_ = 0;

  std::mutex cubins_mutex_;
  std::map<std::string, std::shared_ptr<const Cubin>> cubins_;  // By kernel.

  std::mutex turn_;  // Held from a sampled launch's entry to its exit.
  std::map<std::string, Kernel> kernels_;
  MemoryStore store_;
  static thread_local std::unique_ptr<Pending> pending_;
};

}  // namespace kernfit::probe

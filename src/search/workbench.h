// The variant engine. The user's files are only read: edited text is compiled from a private mirror.
#pragma once

#include <atomic>
#include <deque>
#include <mutex>

#include "search/survey.h"
#include "search/variant.h"

namespace kernfit {

struct WorkbenchOptions {
  std::vector<Arch> gpus;  // Sources whose flags name no architecture are built for these.
  std::chrono::milliseconds time_limit = std::chrono::minutes(10);  // For each step of a variant.
  // Told how many variants of a batch are built so far, by one thread at a time.
  std::function<void(size_t done, size_t total)> progress;
  ProcessRunner* runner = &system_runner();
  // Leaves out the units that cannot affect these kernels, and the architectures that `gpus` do not load.
  // No variant is then complete enough to be offered.
  Patterns only_for;
};

using Deadline = std::optional<std::chrono::steady_clock::time_point>;

enum class SideBuildKind : uint8_t { lines, debug };

// Its members run one at a time, and use all cores themselves. What they return lasts as long as it does.
class Workbench {
 public:
  // Builds the sources as they are. Throws if they do not compile; a link that fails is the baseline's state.
  Workbench(const Words& inputs, const SourceOptions& sources, WorkbenchOptions options);
  Workbench(const Workbench&) = delete;
  Workbench& operator=(const Workbench&) = delete;

  const Variant& baseline() const { return *baseline_; }
  const std::vector<CompiledUnit>& units() const { return compiled_; }
  Survey& survey() { return survey_; }

  // The units that hold this function of the baseline.
  std::vector<size_t> units_of(const Function& function) const;
  // Where this kernel of the baseline is defined. It takes a -G build of its unit, and throws if that fails.
  const Definition& definition_of(const Function& kernel);
  // An edit of flags for one unit.
  Edit for_unit(Edit edit, size_t unit) const;

  // One variant for each list of edits, in order. Only the units that an edit reaches are compiled.
  // Throws only when interrupted: a variant that cannot be built says why. Several batches may build at once.
  // With `draft_for`, the other architectures are left out where that is possible.
  std::vector<const Variant*> build(const std::vector<Edits>& batch, const std::vector<Arch>& draft_for = {});
  // From then on, no compiler step of a variant starts or goes on.
  void stop_at(Deadline deadline) { runner_.deadline = deadline; }

  // Call this before offering a variant. It compiles the host side too, and says why the user cannot take the
  // variant over, or nothing if they can. Notes go to `notes`. Several of these may run at once.
  std::string objection(const Variant& variant, Words& notes);
  // False for -dlto where the user's toolkit is installed in a way that only this engine can link with.
  bool links_with_nvcc(const Variant& variant);

  // The variant again, with -lineinfo or -G for these units, and as a draft for the GPUs. It may fail like
  // any other.
  const Variant& side_build(const Variant& variant, const std::set<size_t>& units, SideBuildKind kind);

 private:
  class LimitedRunner : public ProcessRunner {
   public:
    explicit LimitedRunner(ProcessRunner& inner) : inner_(inner) {}
    Finished run(const Process& process) override;
    bool is_late() const { return deadline && std::chrono::steady_clock::now() >= *deadline; }
    std::chrono::milliseconds limit{};
    std::atomic<int> batches = 0;  // The limit and the deadline hold while there are any.
    Deadline deadline;

   private:
    ProcessRunner& inner_;
  };

  void drop_unrelated_units();
  void compile_and_link(Variant& variant);
  std::vector<Unit> units_for(const std::vector<Arch>& gpus) const;
  void plan(Variant& variant, const std::vector<Arch>& draft_for) const;
  void link_variant(Variant& variant);
  void recognise(Variant& variant);

  WorkbenchOptions options_;
  LoadOptions load_;
  LimitedRunner runner_;
  Toolkit toolkit_;
  SourceBuild sources_;
  std::vector<CompiledUnit> compiled_;
  std::vector<std::set<fs::path>> real_files_;  // Of each unit.
  Survey survey_;
  std::mutex variants_mutex_;  // Also for `by_code_`.
  std::deque<Variant> variants_;
  const Variant* baseline_ = nullptr;
  std::deque<Variant> side_builds_;
  std::map<uint64_t, const Variant*> by_code_;
};

}  // namespace kernfit

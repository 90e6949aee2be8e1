// The programs that nvcc would start, each of which can be run on its own.
#pragma once

#include "toolkit/unit.h"

namespace kernfit {

// In the order in which they run.
enum class Stage : uint8_t { preprocess, cudafe, cicc, ptxas, nvlink, fatbinary, host };

struct Step {
  Stage stage;
  Process process;

  // The file that it writes.
  fs::path output() const;
};

// Looks on PATH, then under CUDA_HOME and CUDA_PATH.
std::optional<std::string> find_tool(const std::string& name);
// The same, for a name or for a path from `folder`. Throws a message that says how to get the tool.
std::string require_tool(const std::string& name, const fs::path& folder);

// Every file that the steps write lies in `scratch`. The last step makes the unit's fatbin.
std::vector<Step> compile_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch);
// The same for the host side too. The last step makes the unit's object file.
std::vector<Step> object_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch);
// The host side alone. An empty file stands in for the kernels' stubs, which cicc would write.
std::vector<Step> host_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch);
// Links fatbins that were compiled like `unit` into one cubin, and keeps the kernels that no host code names.
Step link_step(ProcessRunner& runner, const Unit& unit, const Words& fatbins, Arch arch, bool lto,
               const ScratchFolder& scratch);
// Where it does not, a plain nvcc cannot link with -dlto, though `link_step` can.
bool nvcc_finds_libnvvm(ProcessRunner& runner, const Unit& unit, Arch arch);

// Runs the steps of one stage in parallel. Throws with the output of a tool that fails.
// Returns what each of `steps` printed, which is nothing for those of other stages.
Words run_stage(ProcessRunner& runner, std::span<const Step> steps, Stage stage);

}  // namespace kernfit

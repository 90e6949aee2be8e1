#pragma once

#include <functional>

#include "load/load.h"

namespace kernfit {

class Keywords;

struct SourceOptions {
  std::string project;  // A compile_commands.json, its folder, or a verbose build log.
  std::vector<std::string> targets;
  std::string nvcc_flags;
  bool add_arch = false;         // Also build for the GPUs that the flags leave out.
  bool without_lto = false;      // For a -G build, which nvcc refuses beside -dlto.
  Keywords* keywords = nullptr;  // Filled in by the units that are built with line information.
  // Told how many files are compiled so far, by one thread at a time.
  std::function<void(size_t done, size_t total)> progress;
};

// Whether `load_with_sources` compiles this input: PTX, or what nvcc takes for CUDA under the flags.
bool is_compiled_input(const std::string& input, const SourceOptions& sources);

// As load_inputs, but it also compiles the project, and the CUDA and PTX files that `inputs` themselves name.
Program load_with_sources(const std::vector<std::string>& inputs, const SourceOptions& sources,
                          const LoadOptions& options);

}  // namespace kernfit

#pragma once

#include "toolkit/unit.h"

namespace kernfit {

struct Project {
  std::vector<Unit> units;
  std::vector<std::string> errors;  // CUDA files that the build compiles in a way that cannot be repeated.
};

// `path` is a compile_commands.json, its folder, or a log that echoes nvcc's command lines. Runs nothing.
Project read_project(const fs::path& path);
// Drops the units of all other targets. Throws on a name that the project lacks.
void keep_targets(Project& project, const Words& targets);

}  // namespace kernfit

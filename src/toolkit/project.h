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
// By its ending: CUDA, C++ or a header.
bool is_source_file(const std::string& input);
// If some of `inputs` are files of the project, takes them out of `inputs` and drops the other units. Those
// built with -rdc stay beside a file that is, as any of them can decide its figures.
void keep_files(Project& project, Words& inputs);

}  // namespace kernfit

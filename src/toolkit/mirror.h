// Compiles other text in place of the user's files, without touching them.
#pragma once

#include "toolkit/steps.h"

namespace kernfit {

using FileTexts = std::map<fs::path, std::string>;  // By real path.

struct Overlay {
  FileTexts texts;
  Words own_files;  // Those of the unchanged unit.
};

// Runs the preprocessor's steps in a mirror of the unit's own files, and then takes the mirror's path out of
// their output. So each later step sees the very bytes that it would if the files themselves were edited.
void run_preprocessor(ProcessRunner& runner, std::span<const Step> steps, const Overlay& overlay,
                      const ScratchFolder& scratch);

}  // namespace kernfit

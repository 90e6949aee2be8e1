#pragma once

#include "toolkit/mirror.h"

namespace kernfit {

struct Patch {
  std::string text;  // For `patch -p1`. Empty where no file changes.
  // Where to apply it: the working folder, or the nearest above it that holds all of the files.
  fs::path folder;
};

// From the files as they are to these texts.
Patch make_patch(const FileTexts& texts);
// The hunks of a unified diff.
std::string diff_hunks(std::string_view before, std::string_view after);

}  // namespace kernfit

#pragma once

#include "model/flag_change.h"

namespace kernfit {

// What a user has to do to get a variant from their own build.
struct Recipe {
  std::vector<std::string> edits;
  std::string patch;         // For `patch -p1`. Empty where only flags change.
  std::string patch_folder;  // Where to apply it. Empty for the working folder.
  std::vector<FlagChange> flags;
  bool can_change_rounding = false;
  std::vector<std::string> notes;
};

}  // namespace kernfit

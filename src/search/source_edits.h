#pragma once

#include "search/survey.h"
#include "toolkit/mirror.h"

namespace kernfit {

struct EditedSources {
  FileTexts texts;  // Only of the files that differ.
  std::vector<std::string> notes;
  std::vector<std::string> needless;  // Each edit that the source already has.
  std::vector<Name> device_only;      // The functions made inline that the host cannot call.
};

// Makes those of the edits that change sources. Throws for one that cannot be made.
EditedSources edit_sources(const Edits& edits, const Survey& survey);

}  // namespace kernfit

#pragma once

#include "analyze/selection.h"
#include "model/trial.h"
#include "search/request.h"

namespace kernfit {

struct WhatIfOptions {
  Scope scope;
  std::optional<Launch> launch;
  std::vector<Request> requests;
  std::vector<int> register_caps;  // One variant for each, on top of the requests.

  Question question() const {
    if (!register_caps.empty()) return Question::register_caps;
    return requests.empty() ? Question::inlining : Question::one_variant;
  }
};

// The result points into the workbench. Throws for an edit that cannot be made.
WhatIf what_if(Workbench& bench, const WhatIfOptions& options);

}  // namespace kernfit

#pragma once

#include <vector>

#include "model/report.h"
#include "support/pattern.h"

namespace kernfit {

struct Scope {
  std::vector<const Gpu*> gpus;  // None means each architecture in the input.
  Patterns kernels;
};

// A kernel that the input has, but not as code for one of the GPUs.
struct MissingCode {
  const Function* kernel = nullptr;  // As built for another architecture.
  const Gpu* gpu = nullptr;
  std::vector<Arch> built_for;
  const UnreadCode* fallback = nullptr;  // PTX or LTO-IR from which code can still be made.
};

struct Selection {
  std::vector<Row> rows;  // The chosen kernels and, if patterns narrow them, only their callees.
  std::vector<MissingCode> missing;
};

// The code that each GPU's driver would load.
Selection select(const Program& program, const Scope& scope);
// The same for some of the program's functions.
Selection select_among(const Program& program, const std::vector<const Function*>& functions,
                       const std::vector<const Gpu*>& gpus);

// The first pattern that names no kernel, or null.
const Pattern* unmatched_pattern(const Program& program, const Patterns& patterns);
// Throws for such a pattern, and suggests near names.
void require_matches(const Program& program, const Patterns& patterns);

}  // namespace kernfit

#pragma once

#include "analyze/selection.h"
#include "model/rules.h"
#include "model/verdict.h"

namespace kernfit {

// What the command line says of a launch.
struct GivenLaunch {
  Launch launch;
  bool has_block = false;
  bool has_shared = false;
};

// A verdict for each kernel, GPU and launch, the worst first. With a block, `given` is the launch. Without
// one, the launches come from the rules or a JIT cache, and what `given` sets replaces that part of each.
// A finding names the kernels that have none.
Check check_program(const Program& program, const Scope& scope, const GivenLaunch& given,
                    const Rules& rules = {});

Outcome overall_outcome(const Check& check);

}  // namespace kernfit

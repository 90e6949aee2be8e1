#pragma once

#include <functional>

#include "analyze/selection.h"
#include "model/verdict.h"

namespace kernfit {

// The launches to judge for one kernel. None leaves the kernel out.
using LaunchesOf = std::function<std::vector<Launch>(const Function&)>;

// A verdict for each kernel, GPU and launch, the worst first.
Check check_launches(const Program& program, const Scope& scope, const LaunchesOf& launches_of);

// The same at the launches that a JIT cache recorded. What `given` sets replaces that part of a record.
// Other kernels are judged at `given` if it has a block. If not, a finding names them, and nothing passes.
Check check_given_or_recorded(const Program& program, const Scope& scope, const Launch& given,
                              bool has_block);

void sort_verdicts(std::vector<Verdict>& verdicts);
Outcome overall_outcome(const Check& check);

}  // namespace kernfit

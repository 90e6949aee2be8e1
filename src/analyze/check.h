#pragma once

#include <functional>

#include "analyze/selection.h"
#include "model/verdict.h"

namespace kernfit {

// The launches to judge for one kernel. None leaves the kernel out.
using LaunchesOf = std::function<std::vector<Launch>(const Function&)>;

// A verdict for each kernel, GPU and launch, the worst first.
Check check_launches(const Program& program, const Scope& scope, const LaunchesOf& launches_of);

void sort_verdicts(std::vector<Verdict>& verdicts);
Outcome overall_outcome(const Check& check);

}  // namespace kernfit

// Applies a project's rules to its kernels.
#pragma once

#include "analyze/selection.h"
#include "model/rules.h"
#include "model/verdict.h"

namespace kernfit {

// What the rules ask of one kernel on one GPU.
struct Policy {
  std::vector<Launch> launches;
  Amounts budget;
  Amounts allowance;
};

Policy policy_for(const Rules& rules, const Function& kernel, const Gpu* gpu);

// A kernel's measures. Occupancy is that of the row, and only an estimate where the figures are not final.
PerMeasure<Figure> measure(const Row& row);

// How one measure stands against its budget.
Limit judge_budget(Measure which, Figure figure, int64_t budget, bool is_final);

// Throws, with the line, for a pattern that names no kernel in any of the programs.
void require_rule_matches(const Rules& rules, const std::vector<const Program*>& programs);
// Hands the launches of a kernel whose parameters have changed since to the kernel that the program has.
void follow_signatures(RecordedLaunches& recorded, const Program& program);

// Counts the recorded launches of kernels that the program lacks. Nothing if there are none.
std::optional<Finding> describe_absent_launches(const Rules& rules, const Program& program);

// With rows for the GPUs that rules name, where these run the code of an earlier architecture.
Selection select(const Program& program, const Scope& scope, const Rules& rules);

}  // namespace kernfit

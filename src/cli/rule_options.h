// The options by which `check` and `diff` find a project's rules.
#pragma once

#include "cli/arguments.h"
#include "load/rules.h"

namespace kernfit {

void declare_rules(Options& options, RuleFiles& files);
// Also gives `scope` the rules' GPUs, unless --gpu named some.
Rules adopt_rules(const RuleFiles& files, Arguments& arguments);

}  // namespace kernfit

// A compilation database has no link steps, so which units are linked together has to be worked out.
#pragma once

#include <unordered_map>

#include "model/program.h"
#include "toolkit/unit.h"

namespace kernfit {

struct CompiledUnit {
  const Unit* unit = nullptr;
  std::string label;
  std::string fatbin;  // Empty where it did not compile.
  Program program;
  Words own_files;
  std::string prototypes;
};

struct DeviceLink {
  std::string name;
  std::vector<const CompiledUnit*> units;
  bool complete =
      false;  // No other unit of the build can be in the real link, and none of these can be missing.
              // The functions whose figures depend on which other units the real link has, and why.
  std::unordered_map<Name, std::string> doubts;
};

// One link for each target, which also gets the units that alone define what it calls. With `one_link` the
// user has named the units of the link.
std::vector<DeviceLink> plan_links(const std::vector<const CompiledUnit*>& relocatable, bool one_link);

}  // namespace kernfit

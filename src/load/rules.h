#pragma once

#include "model/rules.h"

namespace kernfit {

struct RuleFiles {
  std::string config;
  bool search = true;  // Without `config`, use the nearest kernfit.toml, up to the root of the repository.
  std::vector<std::string> launches;
};

Rules load_rules(const RuleFiles& files);

}  // namespace kernfit

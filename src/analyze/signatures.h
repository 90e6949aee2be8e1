#pragma once

#include <unordered_map>
#include <unordered_set>

#include "support/name.h"

namespace kernfit {

// A kernel's symbol changes with its parameters. Of the stable names that only `before` has, this gives each
// the one that only `after` has for the same qualified name, where there is just one on each side.
std::unordered_map<Name, Name> changed_signatures(const std::unordered_set<Name>& before,
                                                  const std::unordered_set<Name>& after);

}  // namespace kernfit

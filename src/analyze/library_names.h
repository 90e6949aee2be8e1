// A release of CUB or Thrust moves its kernels to other namespaces, and changes their template arguments.
#pragma once

#include <unordered_map>

#include "support/name.h"

namespace kernfit {

// Such as "300001", from the namespace. Empty for other names, and for early releases.
std::string_view library_version(Name name);

// Takes the kernels that only one side has, and maps each to the same instance of another release. The two
// agree in their own name, and in every type that is neither an integer nor the library's. Of several such,
// each must be the other's nearest.
std::unordered_map<Name, Name> across_library_versions(const std::vector<Name>& gone,
                                                       const std::vector<Name>& come);

}  // namespace kernfit

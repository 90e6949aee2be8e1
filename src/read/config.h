#pragma once

#include "model/rules.h"
#include "support/bytes.h"

namespace kernfit {

// Reads a kernfit.toml. Every error starts with `path` and its line.
Rules read_config(Bytes toml, const std::string& path);

}  // namespace kernfit

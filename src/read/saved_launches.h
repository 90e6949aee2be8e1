#pragma once

#include "model/rules.h"
#include "support/json.h"

namespace kernfit {

// Adds the launches that `kernfit run --save` wrote.
void read_saved_launches(Bytes json, RecordedLaunches& launches);

// Takes [16, 16, 1], "16,16" or null.
std::optional<Dim3> shape_in(const Json& json);
Launch launch_in(const Json& json);

}  // namespace kernfit

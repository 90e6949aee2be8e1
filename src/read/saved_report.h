#pragma once

#include <functional>

#include "model/program.h"
#include "support/bytes.h"

namespace kernfit {

// Whether a file that starts like this is JSON from kernfit, even with its keys sorted.
bool is_saved_json(Bytes start);

// The program that `kernfit report --format json` described. Errors that it recorded are errors again, and
// name `path`. `passed` is told of the bytes that are no longer needed.
Program read_saved_report(Bytes json, std::string_view path, const std::function<void(Bytes)>& passed = {});

}  // namespace kernfit

#pragma once

#include "model/program.h"
#include "read/log_record.h"

namespace kernfit {

// One module for each run of a tool, with each figure as certain as the log makes it. Uses up the records.
std::vector<Module> make_log_modules(LogContents& contents, const Place& place);

}  // namespace kernfit

// What the commands that start a program share.
#pragma once

#include "cli/arguments.h"
#include "gpu/station.h"

namespace kernfit {

void declare_station(Options& options, StationOptions& station);
// Throws unless a program follows "--", and for a file that cannot be written once it has run.
void require_program(const Arguments& arguments, const std::vector<std::string>& outputs);

}  // namespace kernfit

#pragma once

#include "model/recording.h"
#include "toolkit/process.h"

namespace kernfit {

// Runs a program with this process's input, terminal and environment, and passes on the signals that are
// sent to this process meanwhile. Its output goes to `log`, if that is given.
Ending run_in_foreground(const Words& words, const fs::path& log = {});

// Ends this process as the program ended, if a signal ended it.
void die_like(const Ending& ending);

}  // namespace kernfit

#pragma once

#include "tune/rerun_meter.h"
#include "tune/search.h"

namespace kernfit {

struct TuneOptions {
  Words inputs;
  SourceOptions sources;
  Words program;
  Patterns kernels;  // None means each that takes 1% of the time.
  std::vector<BlockPromise> promises;
  double tolerance = 0;
  std::chrono::seconds budget{300};
  RerunOptions reruns;
  TuneProgress progress = [](std::string_view, size_t, size_t, double) {};
};

// Runs the program once, and searches. Ctrl-C ends the search, and what it has found is still confirmed.
Tuning tune(Station& station, const TuneOptions& options);

}  // namespace kernfit

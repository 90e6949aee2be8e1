#pragma once

#include "model/recording.h"
#include "model/verdict.h"

namespace kernfit {

struct ShapeProfile {
  Launch launch;
  Tally tally;
  std::optional<Occupancy> occupancy;
};

struct KernelProfile {
  Row row;  // Its occupancy is that of the hottest shape.
  Tally tally;
  std::vector<ShapeProfile> shapes;  // The hottest first.
};

struct FailedLaunch {
  Verdict verdict;
  int64_t count = 0;
};

// What a program launched. It points into the recording and the program that it was made from.
struct Profile {
  std::vector<FailedLaunch> failures;
  std::vector<KernelProfile> kernels;  // The hottest first.
  Tally tally;                         // Of all kernels, also those that --kernel leaves out.
  std::vector<Finding> findings;
  Ending ending;

  std::deque<Module> stand_ins;  // For kernels whose module could not be read.
  std::deque<DriverError> errors;
};

}  // namespace kernfit

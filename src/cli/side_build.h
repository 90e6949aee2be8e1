#pragma once

#include "cli/arguments.h"

namespace kernfit {

// The user's sources, built with one more flag when that is first needed.
class SideBuild {
 public:
  SideBuild(const Arguments& arguments, std::string flag) : arguments_(arguments), flag_(std::move(flag)) {}

  // Null where there are no sources.
  const Program* get();

 private:
  const Arguments& arguments_;
  std::string flag_;
  std::optional<Program> program_;
};

}  // namespace kernfit

#pragma once

#include "cli/arguments.h"

namespace kernfit {

// The user's sources, built with one more flag when that is first needed.
class SideBuild {
 public:
  // `reported` holds the errors of the plain build, which are not given again.
  SideBuild(const Arguments& arguments, std::string flag, std::vector<std::string> reported = {})
      : arguments_(arguments), flag_(std::move(flag)), reported_(std::move(reported)) {}

  // Null where there are no sources.
  const Program* get();

 private:
  const Arguments& arguments_;
  std::string flag_;
  std::vector<std::string> reported_;
  std::optional<Program> program_;
};

}  // namespace kernfit

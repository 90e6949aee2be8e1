// A second look at a few kernels, for their source lines. Keeping every cubin from the first would take as
// much memory as the build's code.
#pragma once

#include <map>
#include <memory>

#include "cli/side_build.h"
#include "model/explanation.h"
#include "model/verdict.h"

namespace kernfit {

class CubinEvidence;

class Inspection {
 public:
  // `rows` are from the inputs of `arguments`, the most important first. Only the first kernels are read.
  Inspection(Arguments arguments, const std::vector<const Row*>& rows);
  ~Inspection();

  // Null, or nothing, for a kernel without line information.
  const Explanation* explanation(const Row& row);
  std::optional<SourcePlace> source(const Row& row);

 private:
  const Function* with_lines(const Function& kernel);
  const Program* reread(bool has_lines);

  Arguments arguments_;
  std::vector<Name> names_;
  SideBuild with_lines_{arguments_, "-lineinfo"};
  SideBuild with_names_{arguments_, "-G"};
  std::optional<Program> binaries_;
  std::unique_ptr<CubinEvidence> evidence_;
  std::map<const Function*, Explanation> explanations_;
};

}  // namespace kernfit

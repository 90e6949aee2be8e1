// A second look at a few kernels, for their source lines. Keeping every cubin from the first would take as
// much memory as the build's code.
#pragma once

#include <map>
#include <memory>

#include "cli/arguments.h"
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
  const Program& reread(std::optional<Program>& program, const std::string& flag);

  Arguments arguments_;
  std::vector<Name> names_;
  std::optional<Program> with_lines_;
  std::optional<Program> with_names_;
  std::unique_ptr<CubinEvidence> evidence_;
  std::map<const Function*, Explanation> explanations_;
};

// Whether the inputs are compiled.
bool has_sources(const Arguments& arguments);

}  // namespace kernfit

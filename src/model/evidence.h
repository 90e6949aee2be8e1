#pragma once

#include <span>

#include "model/explanation.h"

namespace kernfit {

// What an explanation can ask about the inputs. Some answers take a compile, so each is fetched on demand.
class Evidence {
 public:
  virtual ~Evidence() = default;

  virtual const FunctionDetail& detail(const Function& function) = 0;
  // Those of the module itself if it is a -G build, else those of a -G build of the same sources.
  virtual std::span<const Variable> variables(const Module& module) = 0;
  // Empty where the file is not there.
  virtual std::string_view source_text(const SourceLine& place) = 0;
};

}  // namespace kernfit

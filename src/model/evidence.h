#pragma once

#include <span>

#include "model/explanation.h"
#include "model/keywords.h"

namespace kernfit {

// What an explanation can ask about the inputs. Some answers take a compile, so each is fetched on demand.
class Evidence {
 public:
  virtual ~Evidence() = default;

  virtual const FunctionDetail& detail(const Function& function) = 0;
  // Those that `function` declares, in the module itself if it is a -G build, else in a -G build of its
  // sources. A -G build still inlines some functions, whose variables count for their holder too.
  virtual std::span<const Variable> variables(const Module& module, Name function) = 0;
  virtual bool has_variables(const Module& module) = 0;
  // Known only for code that was compiled from its sources.
  virtual Keyword keyword(Name function) = 0;
  // Empty where the file is not there.
  virtual std::string_view source_text(const SourceLine& place) = 0;
};

}  // namespace kernfit

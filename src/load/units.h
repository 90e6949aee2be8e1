// The stages from source files to modules, for callers that build the same sources more than once.
#pragma once

#include "load/link_sets.h"
#include "load/sources.h"
#include "toolkit/toolkit.h"

namespace kernfit {

struct SourceBuild {
  std::vector<Unit> units;
  bool one_link = false;  // The user has named the units of the link.
  Words errors;
};

// Throws for an input that is not a CUDA source.
SourceBuild source_build(Words inputs, const SourceOptions& sources, const LoadOptions& options);

// A GPU that has machine code of its own loads no other. Units that may be linked must all agree.
void skip_other_architectures(std::span<Unit> units, const std::vector<Arch>& gpus);

// Each result points to its unit. One that does not compile has a program with only the error.
CompiledUnit compile_unit(Toolkit& toolkit, const Unit& unit, const std::string& label,
                          const Overlay& overlay, LoadOptions options);
std::vector<CompiledUnit> compile_units(Toolkit& toolkit, const std::vector<Unit>& units,
                                        const SourceOptions& sources, const LoadOptions& options);

// The code of all of them, with the relocatable ones put through nvlink.
Program link_units(Toolkit& toolkit, const std::vector<const CompiledUnit*>& units, bool one_link,
                   const LoadOptions& options);

}  // namespace kernfit

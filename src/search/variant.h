#pragma once

#include "load/units.h"
#include "model/trial.h"
#include "search/edit.h"

namespace kernfit {

// The sources, built with some edits for every architecture of the build.
struct Variant {
  Edits edits;
  VariantState state = VariantState::built;
  std::string problem;  // Why it is not built.
  bool late = false;    // The workbench's deadline came first.
  bool draft = false;   // Some architectures were left out, so it cannot be offered.
  FileTexts texts;      // For `make_patch`.
  std::vector<FlagChange> flags;
  Words notes;        // For whoever takes over the patch and the flags.
  Words ineffective;  // Each edit that the compiler ignored or that was already there, and why.

  // Linked. A kernel's `module->image` is the final cubin that holds it, for `module->arch`.
  Program program;
  // The first variant of the workbench whose kernels all have the same code and limits, if it is another.
  const Variant* same_as = nullptr;

  bool built() const { return state == VariantState::built; }
  const Variant* original() const { return same_as != nullptr ? same_as : this; }
  bool can_change_rounding() const;
  std::vector<const Function*> kernels() const;
  // This build of a kernel of another variant, for the same architecture. Null if there is none.
  const Function* twin(const Function& kernel) const;

  // The workbench's own.
  struct Rebuilt {
    Unit unit;
    Overlay overlay;
    CompiledUnit compiled;
  };
  std::map<size_t, Rebuilt> rebuilt;
  std::vector<Name> device_only;
  std::unordered_multimap<Name, const Function*> kernels_by_name;
};

// Equal where a kernel and all that it can call have the same instructions, constants and resources.
uint64_t code_identity(const Function& kernel);
// The same, and also the same limits on its launches.
uint64_t launch_identity(const Function& kernel);

}  // namespace kernfit

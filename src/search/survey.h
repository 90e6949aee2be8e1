#pragma once

#include "load/units.h"
#include "search/edit.h"
#include "search/macros.h"

namespace kernfit {

// The unit as it is built to learn where its functions and variables are.
Unit debug_unit(Unit unit);

// What each unit defines, where, and with which macros. A unit is built with -G when it is first asked about.
// The const members may run on any thread, and the others must run alone.
class Survey {
 public:
  // With `gpus`, the architectures that these do not load are left out.
  Survey(Toolkit& toolkit, const std::vector<CompiledUnit>& units, std::vector<Arch> gpus)
      : toolkit_(toolkit), units_(units), gpus_(std::move(gpus)), found_(units.size()) {}

  // The user's own kernels, device functions or both of this name, one for each place. Throws if there are
  // none.
  std::vector<const Definition*> find(const Pattern& pattern, std::optional<bool> kernels);
  // In the first of the units that has it. Throws if none does.
  const Definition& kernel(Name name, const std::vector<size_t>& units);
  // The user's device functions that it can reach, inlined or not, in any unit. One for each place.
  std::vector<const Definition*> callees(const Definition& root);
  // Whether it can reach a function whose name passes the test, be that the user's or not.
  bool reaches(const Definition& root, const std::function<bool(Name)>& test);
  // The names of the functions from the same lines: a template's instances.
  std::vector<Name> instances(const Definition& function) const;

  Macros macros(const Definition& function, const fs::path& file, int line) const;
  const Words& own_files(const Definition& function) const { return units_[function.unit].own_files; }

 private:
  struct Found {
    MacroTable macros;
    std::vector<Definition> definitions;
    std::unordered_multimap<Name, const Definition*> by_name;
  };

  void look_at(const std::vector<size_t>& units);
  std::vector<const Definition*> resolve(Name name, size_t unit);
  std::vector<const Definition*> reachable(const Definition& root);

  Toolkit& toolkit_;
  const std::vector<CompiledUnit>& units_;
  std::vector<Arch> gpus_;
  std::vector<std::unique_ptr<Found>> found_;
};

}  // namespace kernfit

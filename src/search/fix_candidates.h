// The edits that may make a kernel launch, or its link succeed.
#pragma once

#include "model/repair.h"
#include "search/workbench.h"

namespace kernfit {

// A kernel of the baseline that does not work.
struct Goal {
  Row row;
  std::optional<Launch> launch;  // Nothing where it only has to link.
  int threads = 0;               // The block that it must take.
  int registers = 0;             // The most that it may have for that. 0 where no count helps.
  bool stack_fails = false;
};

class FixCandidates {
 public:
  // What cannot be tried goes to `rejected`.
  FixCandidates(Workbench& bench, const std::vector<Goal>& goals, std::vector<Rejection>& rejected);

  // Limits on registers, and changes to the link. The narrowest come first.
  std::vector<Edits> limits() const;
  // Changes to the code that may need less to begin with.
  std::vector<Edits> rewrites() const;
  // For a link that fails: launch bounds that leave the callees all of their registers.
  Edits looser_bounds() const;

 private:
  void add_limit(const Goal& goal, const Definition& kernel);
  std::vector<Row> instances_of(const Goal& goal, const Definition& kernel) const;
  Edit for_failing_instances(const Edit& limit) const;
  Edits caps(EditKind kind, const std::map<size_t, int>& registers_by_unit) const;
  Edits inlined_callees() const;

  Workbench& bench_;
  std::vector<std::pair<const Goal*, const Definition*>> defined_;
  Edits on_kernels_;                    // Launch bounds or __maxnreg__.
  Edits on_instances_;                  // The same, for only the instances of a template that fail.
  Edits required_;                      // The same, where nothing else can lift the bounds that a kernel has.
  std::map<size_t, int> callee_units_;  // Those with a device function that needs too many, and its limit.
  std::map<size_t, int> all_units_;     // With those of the kernels.
};

}  // namespace kernfit

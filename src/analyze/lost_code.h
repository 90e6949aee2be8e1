// What becomes of a GPU for which the new build has less code than the old.
#pragma once

#include <map>

#include "analyze/pairing.h"
#include "analyze/selection.h"
#include "model/diff.h"
#include "model/rules.h"

namespace kernfit {

class LostCode {
 public:
  // `missing` is for the GPUs that were asked about. Each other GPU gets what its driver would now load: a
  // stranded kernel's pair takes a row that this object holds.
  LostCode(const Program& after, const std::vector<MissingCode>& missing, bool gpus_given, Pairing& pairing);

  // A kernel that is still there, but not as code for the GPU, was not removed: it stopped launching.
  void judge_removal(KernelDiff& kernel, const Gate& gate) const;

 private:
  using Key = std::pair<size_t, const Gpu*>;
  static Key key_of(const Function& kernel, const Gpu* gpu) { return {kernel.name.stable().hash(), gpu}; }

  std::map<std::pair<const Function*, const Gpu*>, Row> rows_;
  std::map<Key, MissingCode> missing_;
};

// The GPUs that could run the old build only through its PTX, and have nothing at all in the new.
std::vector<Arch> lost_with_ptx(const Program& before, const Program& after);

}  // namespace kernfit

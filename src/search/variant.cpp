#include "search/variant.h"

#include <algorithm>

#include "analyze/call_graph.h"

namespace kernfit {

bool Variant::can_change_rounding() const { return std::ranges::any_of(edits, &Edit::can_change_rounding); }

std::vector<const Function*> Variant::kernels() const {
  std::vector<const Function*> all;
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (function.is_kernel() && !function.superseded) all.push_back(&function);
    }
  }
  return all;
}

// Two units can each have a kernel of one name, and an edit can move a kernel out of its link.
const Function* Variant::twin(const Function& kernel) const {
  const Function* best = nullptr;
  int best_score = -1;
  const auto [first, last] = kernels_by_name.equal_range(kernel.name.stable());
  for (auto each = first; each != last; ++each) {
    const Function& other = *each->second;
    const int score = 2 * static_cast<int>(other.module->place.input == kernel.module->place.input) +
                      static_cast<int>(other.name == kernel.name);
    if (other.module->arch == kernel.module->arch && score > best_score)
      std::tie(best, best_score) = std::pair(&other, score);
  }
  return best;
}

uint64_t code_identity(const Function& kernel) {
  Words parts;
  for (const Function* function : reachable(kernel)) {
    parts.push_back(formatted("{:x} {} {} {} {}", function->code_hash, function->registers.value,
                              function->frame.value, function->static_shared.value,
                              function->barriers.value));
  }
  std::sort(parts.begin() + 1, parts.end());
  return hash_bytes(joined(parts, ","));
}

uint64_t launch_identity(const Function& kernel) {
  return hash_bytes(formatted("{:x} {}", code_identity(kernel), kernel.bounds.max_threads.value_or(0)));
}

}  // namespace kernfit

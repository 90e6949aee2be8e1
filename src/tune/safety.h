// A launch that works today must keep working, though the program was not seen to make it.
#pragma once

#include <set>
#include <span>

#include "support/pattern.h"
#include "tune/subject.h"

namespace kernfit {

// One --max-block.
struct BlockPromise {
  std::optional<Pattern> kernels;  // Nothing means all.
  int threads = 0;                 // 0 means the largest that the program is seen to launch.
};

struct Harm {
  std::string refusal;  // Why no promise makes the variant safe.
  int max_block = 0;    // The lowest of the largest blocks that it lowers.
  bool needs_promise = false;
};

class Safety {
 public:
  Safety(const Workload& workload, std::vector<BlockPromise> promises,
         std::set<const Function*> grid_waiting);

  // The largest block of any instance that the program launched; 0 if it launched none.
  int seen_block(const Function& kernel) const;
  // The largest block that must keep launching.
  int kept_block(const Function& kernel) const;
  // For these kernels of the unchanged build, of any architecture.
  Harm harm_of(const Variant& variant, std::span<const Function* const> kernels) const;

 private:
  std::string broken_launch(const Function& before, const Function& after) const;

  const Workload& workload_;
  std::vector<BlockPromise> promises_;
  std::set<const Function*> grid_waiting_;
  std::map<std::string, int> seen_;
};

}  // namespace kernfit

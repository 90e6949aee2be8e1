// A link's call graph as arrays, for the passes that serve all of its kernels at once.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "model/program.h"

namespace kernfit {

struct CallIndex {
  // The modules' calls must be resolved, and lead nowhere but into these modules.
  explicit CallIndex(std::span<Module* const> modules);

  std::vector<Function*> functions;
  std::vector<std::vector<uint32_t>> callees;
  std::vector<uint32_t> kernels;  // With those of a log that may be kernels.
};

// Says which kernels reach which `wanted` functions, a kernel itself included. Each such pair comes in
// exactly one call of `visit`, where all of the kernels reach all of the functions.
using ReachVisitor =
    std::function<void(std::span<const uint32_t> kernels, std::span<const uint32_t> functions)>;
void for_each_reached(const CallIndex& index, const std::function<bool(const Function&)>& wanted,
                      const ReachVisitor& visit);

}  // namespace kernfit

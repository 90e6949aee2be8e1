#pragma once

#include <functional>
#include <span>
#include <unordered_set>
#include <vector>

#include "model/program.h"

namespace kernfit {

// The calls of linked functions are followed without recursion, so any depth is safe.

// Every function that `root` can reach, itself first and the nearest next.
std::vector<const Function*> reachable(const Function& root);
// The same for several roots, in one walk.
std::unordered_set<const Function*> reachable_from(std::vector<const Function*> roots);
// From a kernel to the function that sets its register count.
std::vector<const Function*> register_path(const Function& kernel);
// From a function down its deepest chain of frames.
std::vector<const Function*> stack_path(const Function& function);
// "a -> b -> c"
std::string path_text(const std::vector<const Function*>& path);

// Visits groups of mutually recursive nodes, callees first. Within a group, nodes come in the order in
// which a depth-first walk leaves them.
void for_each_cycle_group(const std::vector<std::vector<uint32_t>>& callees,
                          const std::function<void(std::span<const uint32_t>)>& visit);

}  // namespace kernfit

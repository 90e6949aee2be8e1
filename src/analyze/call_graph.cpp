#include "analyze/call_graph.h"

#include <algorithm>
#include <limits>
#include <set>
#include <unordered_set>

#include "support/arrows.h"

namespace kernfit {
namespace {

// Adds all that `found` can reach, the nearest first. Returns the same functions as a set.
std::unordered_set<const Function*> add_callees(std::vector<const Function*>& found) {
  std::unordered_set<const Function*> seen(found.begin(), found.end());
  for (size_t next = 0; next < found.size(); ++next) {
    for (const Call& call : found[next]->calls) {
      if (call.target != nullptr && seen.insert(call.target).second) found.push_back(call.target);
    }
  }
  return seen;
}

// Empty if there is none, or if it takes too long to find.
std::vector<const Function*> path_of_bytes(const Function& root, int64_t bytes) {
  constexpr size_t most_steps = 100'000;
  struct Step {
    const Function* function;
    int64_t rest;
    size_t caller;
  };
  std::vector<Step> steps{{&root, bytes - root.frame.value, 0}};
  std::set<std::pair<const Function*, int64_t>> seen;
  for (size_t next = 0; next < std::min(steps.size(), most_steps); ++next) {
    const Step step = steps[next];
    if (step.rest == 0) {
      std::vector<const Function*> path{&root};
      for (size_t at = next; at != 0; at = steps[at].caller) path.push_back(steps[at].function);
      std::reverse(path.begin() + 1, path.end());
      return path;
    }
    for (const Call& call : step.function->calls) {
      if (call.target == nullptr) continue;
      const int64_t rest = step.rest - call.target->frame.value;
      if (rest >= 0 && seen.emplace(call.target, rest).second) steps.push_back({call.target, rest, next});
    }
  }
  return {};
}

}  // namespace

std::vector<const Function*> reachable(const Function& root) {
  std::vector<const Function*> found{&root};
  if (!root.calls.empty()) add_callees(found);
  return found;
}

std::unordered_set<const Function*> reachable_from(std::vector<const Function*> roots) {
  return add_callees(roots);
}

std::vector<const Function*> register_path(const Function& kernel) {
  std::vector<const Function*> path{&kernel};
  while (kernel.register_source != nullptr && path.back()->register_callee != nullptr)
    path.push_back(path.back()->register_callee);
  return path;
}

std::vector<const Function*> stack_path(const Function& function) {
  std::vector<const Function*> path;
  int64_t bytes = 0;
  for (const Function* step = &function; step != nullptr; step = step->stack_callee) {
    path.push_back(step);
    bytes += step->frame.value;
  }
  if (!function.stack.is_exact() || bytes <= function.stack.value) return path;
  // ptxas knew that some call through a pointer cannot happen.
  path = path_of_bytes(function, function.stack.value);
  return path.empty() ? std::vector{&function} : path;
}

std::string path_text(const std::vector<const Function*>& path) {
  return arrows(path, [](const Function* function) { return function->name.brief(); });
}

// Tarjan's algorithm for strongly connected components.
void for_each_cycle_group(const std::vector<std::vector<uint32_t>>& callees,
                          const std::function<void(std::span<const uint32_t>)>& visit) {
  constexpr uint32_t unseen = 0;
  constexpr uint32_t visited = std::numeric_limits<uint32_t>::max();
  struct Step {
    uint32_t node;
    uint32_t order;
    size_t next_callee;
    size_t left_before;
  };
  std::vector<uint32_t> lowest(callees.size(), unseen);
  std::vector<Step> walk;
  std::vector<uint32_t> left;
  uint32_t entered = 0;
  const auto enter = [&](uint32_t node) {
    lowest[node] = ++entered;
    walk.push_back({node, entered, 0, left.size()});
  };
  for (uint32_t root = 0; root < callees.size(); ++root) {
    if (lowest[root] == unseen) enter(root);
    while (!walk.empty()) {
      Step& step = walk.back();
      if (step.next_callee < callees[step.node].size()) {
        const uint32_t callee = callees[step.node][step.next_callee];
        if (lowest[callee] == unseen) {
          enter(callee);
        } else {
          lowest[step.node] = std::min(lowest[step.node], lowest[callee]);
          ++step.next_callee;
        }
        continue;
      }
      left.push_back(step.node);
      if (lowest[step.node] == step.order) {
        const auto group = std::span(left).subspan(step.left_before);
        visit(group);
        for (const uint32_t node : group) lowest[node] = visited;
        left.resize(step.left_before);
      }
      walk.pop_back();
    }
  }
}

}  // namespace kernfit

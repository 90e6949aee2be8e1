#include "analyze/recursions.h"

#include <unordered_map>

#include "analyze/call_graph.h"

namespace kernfit {
namespace {

// Nodes are numbered nearest first, so 0 is the kernel.
class CycleFinder {
 public:
  explicit CycleFinder(const Function& kernel)
      : functions_(reachable(kernel)), callees_(functions_.size()), group_(functions_.size()) {
    std::unordered_map<const Function*, uint32_t> node_of;
    for (uint32_t node = 0; node < functions_.size(); ++node) node_of[functions_[node]] = node;
    bytes_above_.emplace_back(0);
    for (uint32_t node = 0; node < functions_.size(); ++node) {
      for (const Call& call : functions_[node]->calls) {
        if (call.target == nullptr) continue;
        const uint32_t callee = callees_[node].emplace_back(node_of[call.target]);
        if (callee == bytes_above_.size())
          bytes_above_.push_back(plus_frame(bytes_above_[node], *functions_[node]));
      }
    }
  }

  Cycles find() {
    Cycles cycles;
    for_each_cycle_group(callees_, [&](std::span<const uint32_t> group) {
      const uint32_t first = std::ranges::min(group);
      for (const uint32_t node : group) {
        group_[node] = first;
        if (group.size() > 1 || calls_itself(node)) cycles.members.insert(functions_[node]);
      }
    });
    for (uint32_t node = 0; node < functions_.size(); ++node) {
      if (calls_itself(node))
        cycles.recursions.push_back(recursion(node, {functions_[node], functions_[node]}));
      if (group_[node] != node) continue;
      if (auto cycle = cycle_through(node); !cycle.empty())
        cycles.recursions.push_back(recursion(node, std::move(cycle)));
    }
    return cycles;
  }

 private:
  static std::optional<int64_t> plus_frame(std::optional<int64_t> bytes, const Function& function) {
    return bytes && function.frame.known() ? std::optional(*bytes + function.frame.value) : std::nullopt;
  }

  bool calls_itself(uint32_t node) const { return std::ranges::count(callees_[node], node) != 0; }

  // The shortest that takes in another function.
  std::vector<const Function*> cycle_through(uint32_t start) const {
    std::unordered_map<uint32_t, uint32_t> caller_of{{start, start}};
    std::vector<uint32_t> found{start};
    for (size_t next = 0; next < found.size(); ++next) {
      const uint32_t node = found[next];
      if (node != start && std::ranges::count(callees_[node], start) != 0) {
        std::vector<const Function*> cycle{functions_[start]};
        for (uint32_t step = node; step != start; step = caller_of[step]) cycle.push_back(functions_[step]);
        cycle.push_back(functions_[start]);
        std::ranges::reverse(cycle);
        return cycle;
      }
      for (const uint32_t callee : callees_[node]) {
        if (group_[callee] == start && caller_of.emplace(callee, node).second) found.push_back(callee);
      }
    }
    return {};
  }

  Recursion recursion(uint32_t start, std::vector<const Function*> cycle) const {
    std::optional<int64_t> level = 0;
    bool through_pointer = false;
    for (size_t i = 1; i < cycle.size(); ++i) {
      level = plus_frame(level, *cycle[i]);
      through_pointer |= std::ranges::none_of(cycle[i - 1]->calls, [&](const Call& call) {
        return call.target == cycle[i] && call.kind != CallKind::indirect;
      });
    }
    std::optional<int64_t> levels;
    if (const std::optional<int64_t> above = bytes_above_[start]; above && level && *level > 0)
      levels = std::max<int64_t>(default_stack_limit - *above, 0) / *level;
    return {std::move(cycle), level, levels, through_pointer};
  }

  std::vector<const Function*> functions_;
  std::vector<std::vector<uint32_t>> callees_;
  std::vector<uint32_t> group_;                      // The first of its group of mutually recursive nodes.
  std::vector<std::optional<int64_t>> bytes_above_;  // The frames on the shortest path to it.
};

}  // namespace

Cycles find_cycles(const Function& kernel) {
  return kernel.unbounded == Unbounded::no ? Cycles() : CycleFinder(kernel).find();
}

}  // namespace kernfit

#include "analyze/call_index.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <queue>
#include <unordered_map>
#include <utility>

#include "analyze/call_graph.h"

namespace kernfit {
namespace {

// The graph with each cycle as one node, and without all that leads to no wanted function. One walk of it
// serves 64 kernels, each with a bit of its own.
class SharedWalk {
 public:
  static constexpr size_t most_kernels = 64;

  SharedWalk(const CallIndex& index, const std::function<bool(const Function&)>& wanted)
      : group_of_(index.functions.size(), none) {
    for_each_cycle_group(index.callees, [&](std::span<const uint32_t> members) {
      Group group;
      for (const uint32_t member : members) {
        if (wanted(*index.functions[member])) group.wanted.push_back(member);
        for (const uint32_t callee : index.callees[member]) {
          if (leads_to_wanted(callee)) group.callees.push_back(group_of_[callee]);
        }
      }
      if (group.wanted.empty() && group.callees.empty()) return;
      for (const uint32_t member : members) group_of_[member] = static_cast<uint32_t>(groups_.size());
      groups_.push_back(std::move(group));
    });
    reached_by_.resize(groups_.size());
  }

  bool leads_to_wanted(uint32_t function) const { return group_of_[function] != none; }

  void walk(std::span<const uint32_t> kernels, const ReachVisitor& visit) {
    for (size_t bit = 0; bit < kernels.size(); ++bit) reach(group_of_[kernels[bit]], uint64_t{1} << bit);
    std::vector<uint32_t> callers;
    std::vector<uint32_t> functions;
    while (!waiting_.empty()) {
      const uint64_t bits = reached_by_[waiting_.top()];
      functions.clear();
      while (!waiting_.empty() && reached_by_[waiting_.top()] == bits) {
        const uint32_t next = waiting_.top();
        waiting_.pop();
        reached_by_[next] = 0;
        for (const uint32_t callee : groups_[next].callees) reach(callee, bits);
        std::ranges::copy(groups_[next].wanted, std::back_inserter(functions));
      }
      if (functions.empty()) continue;
      callers.clear();
      for (uint64_t rest = bits; rest != 0; rest &= rest - 1)
        callers.push_back(kernels[static_cast<size_t>(std::countr_zero(rest))]);
      visit(callers, functions);
    }
  }

 private:
  static constexpr uint32_t none = std::numeric_limits<uint32_t>::max();

  struct Group {
    std::vector<uint32_t> wanted;
    std::vector<uint32_t> callees;
  };

  void reach(uint32_t group, uint64_t bits) {
    if (std::exchange(reached_by_[group], reached_by_[group] | bits) == 0) waiting_.push(group);
  }

  std::vector<uint32_t> group_of_;
  std::vector<Group> groups_;
  std::vector<uint64_t> reached_by_;
  // Callers have higher numbers, so a group has all of its bits when its turn comes.
  std::priority_queue<uint32_t> waiting_;
};

}  // namespace

CallIndex::CallIndex(std::span<Module* const> modules) {
  std::unordered_map<const Module*, size_t> first_node;
  for (Module* module : modules) {
    first_node[module] = functions.size();
    for (Function& function : module->functions) {
      if (function.kind != FunctionKind::device) kernels.push_back(static_cast<uint32_t>(functions.size()));
      functions.push_back(&function);
    }
  }
  callees.resize(functions.size());
  for (size_t node = 0; node < functions.size(); ++node) {
    callees[node].reserve(functions[node]->calls.size());
    for (const Call& call : functions[node]->calls) {
      if (call.target == nullptr) continue;
      const auto index = static_cast<size_t>(call.target - call.target->module->functions.data());
      callees[node].push_back(static_cast<uint32_t>(first_node[call.target->module] + index));
    }
  }
}

void for_each_reached(const CallIndex& index, const std::function<bool(const Function&)>& wanted,
                      const ReachVisitor& visit) {
  if (std::ranges::none_of(index.functions, [&](const Function* function) { return wanted(*function); }))
    return;
  SharedWalk graph(index, wanted);
  std::vector<uint32_t> kernels = index.kernels;
  std::erase_if(kernels, [&](uint32_t kernel) { return !graph.leads_to_wanted(kernel); });
  for (size_t first = 0; first < kernels.size(); first += SharedWalk::most_kernels)
    graph.walk(std::span(kernels).subspan(first, std::min(SharedWalk::most_kernels, kernels.size() - first)),
               visit);
}

}  // namespace kernfit

#include "analyze/loops.h"

#include <set>

#include "analyze/call_graph.h"

namespace kernfit {
namespace {

using Graph = std::vector<std::vector<uint32_t>>;

std::vector<uint64_t> block_starts(const FunctionDetail& detail) {
  std::set<uint64_t> starts{detail.begin};
  for (const Jump& jump : *detail.jumps) starts.insert({jump.next, jump.target.value_or(jump.next)});
  return {starts.find(detail.begin), starts.upper_bound(detail.end)};
}

Graph successors_of(const std::vector<uint64_t>& starts, const std::vector<Jump>& jumps) {
  const auto block_at = [&](uint64_t offset) {
    return static_cast<uint32_t>(std::ranges::upper_bound(starts, offset) - starts.begin() - 1);
  };
  Graph successors(starts.size());
  for (uint32_t block = 0; block + 1 < starts.size(); ++block) successors[block] = {block + 1};
  for (const Jump& jump : jumps) {
    std::vector<uint32_t>& next = successors[block_at(jump.offset)];
    if (!jump.conditional) next.clear();
    if (jump.target && *jump.target >= starts.front()) next.push_back(block_at(*jump.target));
  }
  return successors;
}

// Counts the outermost loops, and cuts the edges back to their heads so that the inner ones show next.
bool peel_loops(Graph& successors, std::vector<int>& depths) {
  std::vector<std::vector<uint32_t>> loops;
  for_each_cycle_group(successors, [&](std::span<const uint32_t> group) {
    if (group.size() > 1 || std::ranges::count(successors[group[0]], group[0]) != 0)
      loops.emplace_back(group.begin(), group.end());
  });
  for (const std::vector<uint32_t>& loop : loops) {
    for (const uint32_t block : loop) {
      ++depths[block];
      std::erase(successors[block], loop.back());  // The walk leaves last the block that it entered first.
    }
  }
  return !loops.empty();
}

}  // namespace

LoopDepths::LoopDepths(const FunctionDetail& detail) {
  if (!detail.jumps) return;
  const std::vector<uint64_t> starts = block_starts(detail);
  Graph successors = successors_of(starts, *detail.jumps);
  std::vector<int> depths(starts.size());
  while (peel_loops(successors, depths)) {
  }
  for (size_t i = 0; i < starts.size(); ++i) depth_of_block_[starts[i]] = depths[i];
}

std::optional<int> LoopDepths::at(uint64_t offset) const {
  const auto after = depth_of_block_.upper_bound(offset);
  return after == depth_of_block_.begin() ? std::nullopt : std::optional(std::prev(after)->second);
}

}  // namespace kernfit

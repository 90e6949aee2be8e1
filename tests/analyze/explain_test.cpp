#include "analyze/explain.h"

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "analyze/call_graph.h"
#include "analyze/link.h"
#include "analyze/recursions.h"
#include "load/cubin_evidence.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr int64_t frame_bytes = 8;

// The first function is the kernel.
Program program_of(const std::vector<std::vector<int>>& callees) {
  Program program;
  Module& module = program.modules.emplace_back();
  module.linkage = Linkage::linked;
  for (const std::vector<int>& targets : callees) {
    Function& function = module.functions.emplace_back();
    function.name = Name(formatted("f{}", module.functions.size() - 1));
    function.kind = module.functions.size() == 1 ? FunctionKind::kernel : FunctionKind::device;
    function.frame = Figure::exact(frame_bytes);
    for (const int target : targets)
      function.calls.push_back({Name(formatted("f{}", target)), CallKind::direct, target});
  }
  link(program);
  return program;
}

Explanation explained(const Program& program) {
  CubinEvidence evidence([] { return nullptr; });
  return explain({program.modules[0].functions.data(), nullptr, {}, {}, {}}, evidence);
}

TEST(ExplainGraph, ADeepChainThatEndsInRecursion) {
  constexpr int depth = 50'000;
  std::vector<std::vector<int>> callees(depth);
  for (int i = 0; i < depth; ++i) callees[static_cast<size_t>(i)] = {std::min(i + 1, depth - 1)};
  const Program program = program_of(callees);
  const Explanation one = explained(program);
  EXPECT_EQ(one.calls.size(), depth + 1);
  EXPECT_EQ(one.stack_parts.size(), depth);
  ASSERT_EQ(one.recursions.size(), 1);
  EXPECT_EQ(one.recursions[0].bytes_per_level, frame_bytes);
  EXPECT_EQ(one.recursions[0].levels_that_fit, 0);
}

TEST(ExplainGraph, ASharedCalleeIsExpandedOnce) {
  constexpr size_t count = 400;
  std::vector<std::vector<int>> callees(count);
  for (std::vector<int>& targets : callees) {
    for (size_t i = 1; i < count; ++i) targets.push_back(static_cast<int>(i));
  }
  const Program program = program_of(callees);
  const Explanation one = explained(program);
  EXPECT_EQ(one.calls.size(), 1 + count * (count - 1));
  EXPECT_EQ(one.recursions.size(), count);  // Each calls itself, and they are one group.
}

TEST(ExplainGraph, FindsJustTheFunctionsThatCanReachThemselves) {
  EXPECT_TRUE(rc::check([] {
    const int count = *rc::gen::inRange(2, 12);
    std::vector<std::vector<int>> callees(static_cast<size_t>(count));
    for (std::vector<int>& targets : callees)
      targets = *rc::gen::container<std::vector<int>>(*rc::gen::inRange<size_t>(0, 3),
                                                      rc::gen::resize(100, rc::gen::inRange(1, count)));
    const Program program = program_of(callees);
    const Function& kernel = program.modules[0].functions[0];
    const Cycles cycles = find_cycles(kernel);
    for (const Function* function : reachable(kernel)) {
      const bool calls_itself = std::ranges::any_of(function->calls, [&](const Call& call) {
        return std::ranges::count(reachable(*call.target), function) != 0;
      });
      RC_ASSERT(cycles.members.contains(function) == calls_itself);
    }
    RC_ASSERT(cycles.recursions.empty() == cycles.members.empty());
    for (const Recursion& recursion : cycles.recursions) {
      const auto& cycle = recursion.cycle;
      RC_ASSERT(cycle.front() == cycle.back());
      for (size_t i = 1; i < cycle.size(); ++i)
        RC_ASSERT(std::ranges::count(cycle[i - 1]->calls, cycle[i], &Call::target) > 0);
    }
  }));
}

}  // namespace
}  // namespace kernfit

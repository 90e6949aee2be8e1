// The passes that serve all kernels at once, against a plain walk from each.
#include <gtest/gtest.h>

#include <random>

#include "analyze/call_graph.h"
#include "analyze/diff.h"
#include "analyze/link.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr unsigned callees = 400;
constexpr unsigned kernels = 150;

// Most calls go to earlier functions; a few make cycles.
Program tangle(unsigned seed, int64_t more_frame = 0) {
  std::mt19937 random(seed);
  Program program;
  Module& module = program.modules.emplace_back(Module{.arch = {86}, .linkage = Linkage::relocatable});
  for (unsigned i = 0; i < callees + kernels; ++i) {
    Function function{.name = Name(formatted("f{}", i)),
                      .kind = i < callees ? FunctionKind::device : FunctionKind::kernel};
    function.registers = Figure::exact(i < callees ? 24 + static_cast<int64_t>(random() % 200) : 24);
    function.frame = Figure::exact(i == 0 ? more_frame : 0);
    function.spill_stores = Figure::exact(random() % 4 == 0 ? i : 0);
    function.spill_loads = random() % 300 == 0 ? Figure() : Figure::exact(1);
    function.bounds.known = true;
    for (auto calls = random() % (2 + seed); calls > 0; --calls) {
      const auto index = static_cast<int>(
          random() % (seed % 2 == 1 && random() % 50 == 0 ? callees : std::min(i + 1, callees)));
      if (index != static_cast<int>(i))
        function.calls.push_back({Name(formatted("f{}", index)), CallKind::direct, index});
    }
    module.functions.push_back(std::move(function));
  }
  link(program);
  return program;
}

TEST(SharedCallGraphs, SumEachCalleeOnceAndLeadToTheRegisters) {
  for (unsigned seed = 0; seed < 8; ++seed) {
    const Program program = tangle(seed);
    for (const Function& kernel : std::span(program.modules[0].functions).subspan(callees)) {
      Figure stores = Figure::exact(0);
      Figure loads{0, kernel.spill_loads.certainty};
      for (const Function* function : reachable(kernel)) {
        stores.value += function->spill_stores.value;
        loads.value += function->spill_loads.value;
        if (!function->spill_loads.known()) loads.weaken(Certainty::lower_bound);
      }
      ASSERT_EQ(kernel.total_spill_stores, stores) << seed;
      ASSERT_EQ(kernel.total_spill_loads, loads) << seed;
      const std::vector<const Function*> path = register_path(kernel);
      ASSERT_EQ(path.back(), kernel.register_source != nullptr ? kernel.register_source : &kernel) << seed;
      for (size_t i = 1; i < path.size(); ++i)
        ASSERT_NE(std::ranges::count(path[i - 1]->calls, path[i], &Call::target), 0) << seed;
    }
  }
}

TEST(SharedCallGraphs, TheWorstKernelsOfADiffNameTheirCallee) {
  const Program before = tangle(40);
  const Program after = tangle(40, 64);
  const Diff diff = diff_builds(before, after, {}, {});
  ASSERT_GT(diff.count(Status::regressed), 100);
  ASSERT_FALSE(diff.kernels.front().causes.empty());
  EXPECT_TRUE(diff.kernels.front().causes.back().starts_with("f0's frame grew by 64 bytes"));
}

}  // namespace
}  // namespace kernfit

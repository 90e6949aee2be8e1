// Properties of saving and comparing, on random programs.
#include "analyze/diff.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

#include "analyze/check.h"
#include "analyze/link.h"
#include "analyze/report.h"
#include "read/saved_report.h"
#include "render/diff_view.h"
#include "render/report_view.h"
#include "support/error.h"

namespace kernfit {
namespace {

// Few names, inputs and figures, so that copies of a name and ties are common.
class Dice {
 public:
  explicit Dice(unsigned seed, bool every_arch = false) : random_(seed), every_arch_(every_arch) {}

  Program program() {
    Program program;
    for (int unit = below(5); unit >= 0; --unit) {
      const std::string input = formatted("{}/{}.o", below(2), below(2));
      const Place place{input, input, new_bundle()};
      const Linkage linkage = below(2) == 0 ? Linkage::relocatable : Linkage::whole_program;
      const int first = below(3);
      for (const int sm : {80, 86, 90}) {
        if (below(4) != 0 || every_arch_)
          program.modules.push_back(module({place, {sm}, Origin::machine_code, linkage}, first));
      }
    }
    return program;
  }

 private:
  int below(int limit) { return static_cast<int>(random_() % static_cast<unsigned>(limit)); }

  Function function(Name name, FunctionKind kind) {
    Function function{.name = name, .kind = kind, .binding = Binding::weak};
    function.registers = Figure::exact(24 + 40 * below(5));
    function.frame = Figure::exact(16 * below(3));
    function.spill_stores = function.spill_loads = {8 * below(2), static_cast<Certainty>(1 + 2 * below(2))};
    function.static_shared = Figure::exact(20000 * below(2));
    function.code_size = Figure::exact(128 + 128 * below(2));
    function.bounds.known = true;
    if (below(4) == 0) function.bounds.max_threads = 256;
    return function;
  }

  Module module(Module module, int first) {
    const bool embeds = module.linkage == Linkage::whole_program;
    for (int i = first; i < first + 2; ++i) {
      const Name kernel(formatted("kernel{}", i));
      const Name callee(formatted("callee{}", embeds ? below(2) : i));
      const auto index = static_cast<int>(module.functions.size()) + 1;
      module.functions.push_back(function(kernel, FunctionKind::kernel));
      module.functions.back().calls = {{callee, CallKind::direct, index}};
      Function& called = module.functions.emplace_back(function(callee, FunctionKind::device));
      if (embeds) called.within = kernel;
      if (!embeds && below(2) == 0)
        called.calls = {{Name(formatted("callee{}", below(5))), CallKind::external}};
    }
    return module;
  }

  std::mt19937 random_;
  bool every_arch_;
};

Program linked(Program program) {
  link(program);
  return program;
}

std::string json_of(const RecordList& records) {
  std::string json;
  write_json(records, [&](std::string_view text) { json += text; });
  return json;
}

std::string saved(const Program& program, bool portable = false) {
  return json_of(report_records(make_report(program, {}, {.sort = SortKey::name, .saved = true}), portable));
}

using Summary = std::multiset<std::string>;

Summary verdicts_on(const Program& program, const char* gpu) {
  Summary summary;
  for (const Verdict& verdict :
       check_program(program, {{&find_gpu(gpu)}}, {{.block = {512}}, true}).verdicts) {
    if (verdict.row.max_threads)
      summary.insert(formatted("{} {}", verdict.row.function->name.mangled(), verdict.headline));
  }
  return summary;
}

constexpr unsigned trials = 200;

TEST(SavedPrograms, CompareAndLaunchAsTheProgramsThemselves) {
  for (unsigned seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    const Program program = linked(Dice(seed).program());
    for (const bool portable : {false, true}) {
      const Program read = linked(read_saved_report(saved(program, portable), "saved"));
      for (const Scope& scope : {Scope(), Scope{{&find_gpu("sm_89")}}}) {
        const Diff diff = diff_builds(read, program, scope, {});
        ASSERT_TRUE(diff.kernels.empty()) << json_of(diff_records(diff));
      }
      ASSERT_EQ(verdicts_on(read, "rtx3080"), verdicts_on(program, "rtx3080"));
    }
  }
}

TEST(SavedPrograms, CutAnywhereAreRefused) {
  const std::string json = saved(linked(Dice(1).program()));
  for (size_t size = 0; size < json.size() - 1; size += 7)
    EXPECT_THROW(read_saved_report(json.substr(0, size), "saved"), Error) << size;
}

TEST(Diffs, SwappingTheBuildsSwapsTheResult) {
  for (unsigned seed = 0; seed < trials; ++seed) {
    SCOPED_TRACE(seed);
    const Program first = linked(Dice(seed, true).program());
    const Program second = linked(Dice(seed + trials, true).program());
    const Diff forth = diff_builds(first, second, {}, {});
    const Diff back = diff_builds(second, first, {}, {});
    ASSERT_EQ(forth.unchanged, back.unchanged);
    ASSERT_EQ(forth.count(Status::added), back.count(Status::removed));
    const auto moves = [](const Diff& diff, Trend trend) {
      return std::ranges::count(diff.kernels, trend, [](const KernelDiff& kernel) {
        return kernel.changes[Measure::spill_stores].trend;
      });
    };
    ASSERT_EQ(moves(forth, Trend::worse), moves(back, Trend::better));
    ASSERT_TRUE(std::ranges::is_sorted(forth.kernels, std::greater(), &KernelDiff::fails));
  }
}

TEST(Diffs, OneGrownStackAmongCopiesAlwaysFails) {
  for (unsigned seed = 0; seed < trials; ++seed) {
    const Program before = linked(Dice(seed).program());
    Program after = linked(Dice(seed).program());
    if (after.modules.empty()) continue;
    Function& kernel = after.modules[seed % after.modules.size()].functions.front();
    if (kernel.superseded || !kernel.stack.is_exact()) continue;
    kernel.stack.value += 16;
    ASSERT_TRUE(diff_builds(before, after, {}, {}).fails()) << seed;
  }
}

}  // namespace
}  // namespace kernfit

#include "search/workbench.h"

#include "harness/workshop.h"
#include "read/cubin_file.h"
#include "search/candidates.h"
#include "search/effects.h"
#include "search/patch.h"
#include "search/side_effects.h"
#include "support/text.h"

namespace kernfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// Counts the tools that run, and can hold one up.
class WatchingRunner : public ProcessRunner {
 public:
  Finished run(const Process& process) override {
    const std::string tool = fs::path(process.words.front()).filename().string();
    {
      const std::scoped_lock lock(mutex_);
      ++runs[tool];
    }
    if (slow_word.empty() || std::ranges::count(process.words, slow_word) == 0)
      return system_runner().run(process);
    Process slow = process;
    slow.words = {"/bin/sleep", "100"};
    slow.time_limit = std::min(process.time_limit, std::chrono::milliseconds(100));
    return system_runner().run(slow);
  }

  std::map<std::string, int> runs;
  std::string slow_word;

 private:
  std::mutex mutex_;
};

class Variants : public Workshop {
 protected:
  void open(const Words& sources, const std::string& flags) {
    bench_.emplace(sources, SourceOptions{.nvcc_flags = flags}, WorkbenchOptions{.runner = &runner_});
  }
  void open_styles() {
    fs::copy(project_file("tests/cases/edits"), ".");
    open({"shapes.cu"}, "-arch=sm_86");
  }
  void open_demo() {
    fs::copy(project_file("examples/linked_callee"), ".");
    open({"render.cu", "shade.cu"}, "-arch=sm_86 -rdc=true");
  }

  const Function& kernel(std::string_view name) const {
    return function_in(bench_->baseline().program, name);
  }
  const Definition* device(const std::string& name) {
    return bench_->survey().find(Pattern(name), false).at(0);
  }
  const Variant& build(const Edits& edits) { return *bench_->build({edits}).front(); }
  std::string objection(const Variant& variant) {
    Words notes;
    return bench_->objection(variant, notes);
  }
  static std::string added_lines(const Variant& variant) {
    std::string added;
    const Patch patch = make_patch(variant.texts);
    for (const std::string_view line : split(patch.text, '\n')) {
      if (line.starts_with('+') && !line.starts_with("+++")) append(added, "{}\n", trimmed(line.substr(1)));
    }
    return added;
  }

  WatchingRunner runner_;
  std::optional<Workbench> bench_;
};

TEST_F(Variants, ToggleEveryStyleOfFunctionAndNoOther) {
  open_styles();
  const Function& unchanged = kernel("all_styles");
  const Edits edits = inlining_edits(*bench_, unchanged);
  ASSERT_EQ(edits.size(), 12U) << joined(edit_texts(edits), "\n");
  std::vector<Edits> batch;
  for (const Edit& edit : edits) batch.push_back({edit});
  for (const Variant* variant : bench_->build(batch)) {
    SCOPED_TRACE(variant->edits[0].text() + '\n' + added_lines(*variant));
    ASSERT_EQ(variant->problem, "");
    EXPECT_THAT(variant->ineffective, IsEmpty());
    for (const Edit& edit : edits) {
      const std::vector<Name> instances = bench_->survey().instances(*edit.function);
      EXPECT_EQ(is_called(*variant->twin(unchanged), instances) != is_called(unchanged, instances),
                edit == variant->edits[0])
          << edit.text();
    }
  }
  const Variant& all = build(edits);
  EXPECT_THAT(all.ineffective, IsEmpty());
  EXPECT_EQ(objection(all), "");
}

TEST_F(Variants, GiveAnInitialiserToATableThatIsFilledInOrder) {
  write_file("k.cu",
             "__global__ void k(int* p) {\n  int days[3];\n  days[0] = 31;;\n  days[1] = -28; days[2] = 30;\n"
             "  int mixed[2]; mixed[0] = 1; mixed[1] = p[1];\n  *p = days[*p] + mixed[p[2]];\n}\n");
  open({"k.cu"}, "-arch=sm_86");
  const Variant& variant = build(table_edits(*bench_, kernel("k")));
  EXPECT_EQ(variant.problem, "");
  EXPECT_EQ(added_lines(variant), "static const int days[3] = {\n31,\n-28, 30};\n");
}

TEST_F(Variants, EditAKernelsLimitsParametersTablesAndLoops) {
  open_styles();
  const Function& unchanged = kernel("bounded");
  const Definition* definition = &bench_->definition_of(unchanged);
  const Edits tables = table_edits(*bench_, unchanged);
  const Edits parameters = grid_constant_edits(*bench_, unchanged);
  Edits loops = unroll_edits(*bench_, unchanged);
  EXPECT_THAT(edit_texts(tables), ElementsAre("static const on table in bounded"));
  EXPECT_THAT(edit_texts(parameters), ElementsAre("__grid_constant__ on settings of bounded"));
  ASSERT_EQ(loops.size(), 2U);
  for (Edit& loop : loops) loop.value = 1;
  const auto built = bench_->build({tables,
                                    parameters,
                                    loops,
                                    {{EditKind::launch_bounds, definition, 256, 2}},
                                    {{EditKind::kernel_cap, definition, 24}}});
  for (const Variant* variant : built) ASSERT_EQ(variant->problem, "") << added_lines(*variant);
  EXPECT_EQ(built[0]->twin(unchanged)->stack.value, unchanged.stack.value - 48);
  EXPECT_EQ(built[1]->twin(unchanged)->stack.value, unchanged.stack.value - 128);
  EXPECT_EQ(added_lines(*built[2]), "#pragma unroll 1\n#pragma unroll 1\n");
  EXPECT_LT(built[2]->twin(unchanged)->code_size.value, unchanged.code_size.value);
  EXPECT_EQ(built[3]->twin(unchanged)->bounds.max_threads, 256);
  EXPECT_EQ(built[4]->twin(unchanged)->bounds.max_threads, std::nullopt);
  EXPECT_LE(built[4]->twin(unchanged)->registers.value, 24);
  EXPECT_TRUE(built[2]->can_change_rounding());
  EXPECT_FALSE(built[3]->can_change_rounding());

  const Variant& all = build({loops[0], tables[0], loops[1], parameters[0], built[3]->edits[0]});
  EXPECT_EQ(objection(all), "");
  EXPECT_EQ(all.twin(unchanged)->stack.value, 0);
  EXPECT_THAT(build({built[3]->edits[0], built[4]->edits[0]}).problem, HasSubstr("cannot stand beside"));
}

TEST_F(Variants, SpillToSharedMemory) {
  fs::copy(project_file("examples/linked_callee/shade.cuh"), ".");
  write_file("a.cu",
             "#include \"shade.cuh\"\n__global__ void k(float* p, int n) { p[threadIdx.x] = shade(p, "
             "threadIdx.x, n); }\n");
  open({"a.cu"}, "-arch=sm_90");
  const Definition* definition = &bench_->definition_of(kernel("k"));
  const Edit bounds{EditKind::launch_bounds, definition, 128, 8};
  const auto built = bench_->build({{bounds}, {bounds, {EditKind::shared_spilling, definition}}});
  ASSERT_EQ(built[1]->problem, "");
  EXPECT_GT(built[1]->twin(kernel("k"))->static_shared.value, 0);
  EXPECT_LT(built[1]->twin(kernel("k"))->spill_bytes(), built[0]->twin(kernel("k"))->spill_bytes());
}

TEST_F(Variants, RunOnlyTheStepsThatTheyNeedAndGoOnAfterAFailure) {
  open_demo();
  const auto cap = [&](int registers) {
    return Edits{bench_->for_unit({EditKind::ptxas_cap, nullptr, registers}, 1)};
  };
  runner_.runs.clear();
  runner_.slow_word = "--maxrregcount=96";
  const auto built = bench_->build({cap(96), cap(128)});
  EXPECT_EQ(runner_.runs["cicc"], 0);
  EXPECT_EQ(runner_.runs["ptxas"], 2);
  EXPECT_EQ(runner_.runs["nvcc"], 1) << "only the link is asked about";
  EXPECT_THAT(built[0]->problem, HasSubstr("timed out"));
  EXPECT_LE(built[1]->twin(kernel("render_called"))->registers.value, 128);
  EXPECT_THAT(built[1]->flags, ElementsAre(FlagChange{"shade.cu", {"-Xptxas=--maxrregcount=128"}, {}}));
  EXPECT_EQ(built[1]->same_as, nullptr);

  runner_.runs.clear();
  build(cap(128));
  EXPECT_THAT(runner_.runs, IsEmpty());
}

TEST_F(Variants, SayWhatCannotBeDoneAcrossUnits) {
  open_demo();
  const Edit bounds{EditKind::launch_bounds, &bench_->definition_of(kernel("render_called")), 1024};
  const auto built = bench_->build({{bounds},
                                    {{EditKind::whole_program}},
                                    {{EditKind::lto}},
                                    {{EditKind::force_inline, device("shade")}}});
  EXPECT_EQ(added_lines(*built[0]), "KERNEL(__launch_bounds__(1024) render_called, shade_call)\n");
  EXPECT_EQ(built[0]->state, VariantState::link_fails);
  EXPECT_THAT(built[1]->problem, HasSubstr("render.cu calls shade_call, which is in shade.cu"));
  EXPECT_EQ(built[2]->problem, "");
  EXPECT_LT(built[2]->twin(kernel("render_called"))->registers.value, 172);
  EXPECT_THAT(built[3]->ineffective, ElementsAre(HasSubstr("already")));
  EXPECT_EQ(built[3]->same_as, &bench_->baseline());
}

TEST_F(Variants, KeepRdcForAVariableOfAnotherUnitAndTheHostsSymbols) {
  write_file("a.cu",
             "extern __device__ int level;\n__host__ __device__ int both(int x) { return x * x; "
             "}\n__global__ void k(int* p) { *p = both(level); }\n");
  write_file("b.cu", "__device__ int level = 3;\n");
  open({"a.cu", "b.cu"}, "-arch=sm_86 -rdc=true");
  EXPECT_THAT(edit_texts(link_edits(*bench_)), ElementsAre("-dlto"));
  EXPECT_THAT(build({{EditKind::whole_program}}).problem, HasSubstr("level, a variable of another unit"));
  EXPECT_THAT(objection(build({{EditKind::force_inline, device("both")}})),
              HasSubstr("would no longer export both"));
}

TEST_F(Variants, KnowWhichKernelsWaitForTheirGrid) {
  write_file("k.cu",
             "#include <cooperative_groups.h>\nnamespace cg = cooperative_groups;\n"
             "__device__ void meet() { cg::this_grid().sync(); }\n__global__ void waits() { meet(); }\n"
             "__global__ void counts(int* p) { *p = cg::this_grid().size(); }\n");
  open({"k.cu"}, "-arch=sm_86");
  EXPECT_THAT(grid_waiting_kernels(*bench_), ElementsAre(&kernel("waits")));
}

// The header is reached by "..", through a link, and by an absolute -I, and its name ends up in the code.
TEST_F(Variants, GiveTheVeryCodeOfThePatchedTree) {
  for (const char* folder : {"src", "my include/lib", "links"}) fs::create_directories(folder);
  fs::create_directory_symlink("../my include/lib", "links/lib");
  write_file("my include/lib/f.cuh",
             "\xef\xbb\xbf#pragma once\r\n#include <cassert>\r\nstatic __device__ int f(int x) { assert(x); "
             "return x * x; }");
  write_file("src/a.cu",
             "#include <lib/f.cuh>\n#include \"../my include/lib/f.cuh\"\n#include \"../links/lib/f.cuh\"\n"
             "__global__ void k(int* p) { *p = f(*p); }\n");
  const std::string flags =
      formatted("-arch=sm_86 -rdc=true -lineinfo '-I{}/my include'", fs::current_path().string());
  open({"src/a.cu"}, flags);
  const Variant& variant = build({{EditKind::forbid_inline, device("f")}});
  ASSERT_EQ(objection(variant), "");
  const std::string promised = *variant.twin(kernel("k"))->module->image;
  write_file("f.patch", make_patch(variant.texts).text);
  tool("patch -p1 -i f.patch");
  EXPECT_EQ(read_file(variant.texts.begin()->first), variant.texts.begin()->second);
  const Workbench patched({"src/a.cu"}, {.nvcc_flags = flags}, {});
  const CubinFile built(*patched.baseline().kernels().at(0)->module->image);
  for (const char* section : {".text._Z1kPi", ".nv.global.init", ".strtab"}) {
    EXPECT_FALSE(built.data(section).empty()) << section;
    EXPECT_EQ(built.data(section), CubinFile(promised).data(section)) << section;
  }
}

}  // namespace
}  // namespace kernfit

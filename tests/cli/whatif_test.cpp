#include "harness/answers.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class WhatIfs : public Answers {
 protected:
  static void take(const std::string& example) { fs::copy(project_file("examples/" + example), "."); }
  static void expect_refusal(const std::string& arguments, const std::string& message) {
    const Ran ran = kernfit("whatif " + arguments);
    EXPECT_EQ(ran.exit_code, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(message));
  }
};

TEST_F(WhatIfs, InliningMakesTwoFramesAdd) {
  take("frame_grows.cu");
  const std::string source = read_file("frame_grows.cu");
  const std::string call =
      "whatif frame_grows.cu --gpu sm_86 --nvcc-flags=-rdc=true --nvcc-flags=-DHELPER=__noinline__ --inline "
      "west_flux";
  const JsonValue variants = answer(call)["variants"];
  EXPECT_EQ(variants[0]["edits"].text(), "[]");
  EXPECT_EQ(variants[0]["functions"].with("kind", "kernel")["stack"].number(), 216);
  EXPECT_EQ(variants[1]["functions"].with("kind", "kernel")["stack"].number(), 408);
  EXPECT_EQ(variants[1]["can_change_rounding"].text(), "true");
  EXPECT_THAT(
      kernfit(call + " -o inline.patch").out,
      AllOf(HasSubstr("216 -> 408"), HasSubstr("west (frame_grows.cu:3, 192 bytes) moved with west_flux"),
            HasSubstr("stays while east_flux runs")));
  EXPECT_EQ(read_file("frame_grows.cu"), source);
  tool("patch -p1 -i inline.patch");
  EXPECT_THAT(read_file("frame_grows.cu"), HasSubstr("__device__ __forceinline__ float west_flux("));
}

TEST_F(WhatIfs, ATableIndexedAtRunTimeStaysOnTheStack) {
  take("local_table.cu");
  const JsonValue kernel = answer(
      "whatif local_table.cu --gpu sm_86 --nvcc-flags=-DHELPER=__noinline__ --inline weigh")["variants"][1]
                                                                                            ["kernels"][0];
  EXPECT_EQ(kernel["old_stack"].number(), 64);
  EXPECT_EQ(kernel["new_stack"].number(), 64);
  EXPECT_THAT(texts(kernel["causes"]),
              Contains("table (local_table.cu:4, 64 bytes) stays on the stack: indexed at run time"));
}

TEST_F(WhatIfs, AHelperCostsNothingUnlessItStaysACall) {
  take("same_code.cu");
  const std::string call = "whatif same_code.cu --gpu sm_86 ";
  const JsonValue variants = answer(call + "--kernel by_helper")["variants"];
  ASSERT_EQ(variants.items().size(), 3U);
  EXPECT_THAT(texts(variants[1]["edits"]), ElementsAre("__noinline__ on blend"));
  const JsonValue kernel = variants[1]["kernels"][0];
  EXPECT_EQ(kernel["new_registers"].number(), 18);
  EXPECT_EQ(kernel["new_code_size"].number() - kernel["old_code_size"].number(), 128);
  EXPECT_EQ(variants[2]["identical_code"].text(), "true");
  EXPECT_THAT(
      kernfit(call + "--inline blend").out,
      AllOf(HasSubstr("identical machine code"), HasSubstr("already inlines blend"), Not(HasSubstr("+++"))));

  EXPECT_THAT(kernfit(call + "--noinline blend_call").out,
              AllOf(HasSubstr("had no effect"), HasSubstr("already says so"), Not(HasSubstr("identical"))));
  expect_refusal("same_code.cu --gpu sm_86 --inline blent", "Did you mean blend");
  expect_refusal("same_code.cu --gpu sm_86 --inline by_hand", "by_hand is a kernel");
  expect_refusal("same_code.cu --gpu sm_86 --unroll blend=2", "no loop");
  expect_refusal("same_code.cu --gpu sm_86 --lto", "only to units that are built with -rdc");
  expect_refusal("same_code.cu --gpu sm_86 --inline blend --noinline blend", "cannot stand beside");
  expect_refusal("same_code.cu --gpu sm_86 --max-registers other.cu=32", "not among the sources");
}

TEST_F(WhatIfs, AnEditWithoutEffectIsInNoPatch) {
  write_file("k.cu", R"(__device__ int step_used(int x) { return x * x; }
__device__ int step_dead(int x) { return x + 1; }
__global__ void k(int* p) { step_dead(*p); *p = step_used(*p); }
)");
  const std::string call = "whatif k.cu --gpu sm_86 --noinline ";
  const Ran dead = kernfit(call + "step_dead -o dead.patch");
  EXPECT_THAT(dead.out, AllOf(HasSubstr("had no effect"), Not(HasSubstr("+++"))));
  EXPECT_EQ(dead.exit_code, 2);
  EXPECT_FALSE(fs::exists("dead.patch"));
  EXPECT_THAT(answer(call + "step_*")["variants"][1]["patch"].text(),
              AllOf(HasSubstr("__noinline__ int step_used"), Not(HasSubstr("__noinline__ int step_dead"))));
}

TEST_F(WhatIfs, FindsWhatPointersReachInAFolderWithAnyName) {
  put("d\xc3\xa9/k.cu", R"(struct Shape { __device__ virtual int area(int x) { return x * x; } };
__device__ int target(int x) { return x ^ 5; }
__device__ float unrelated(float x, float y) { return x * y; }
__device__ int (*chosen)(int) = target;
__device__ float (*other)(float, float) = unrelated;
__global__ void make(Shape** shape) { *shape = new Shape; }
extern "C" __global__ void k(Shape** shape, int* p) { *p = (*shape)->area(*p) + chosen(*p); }
)");
  EXPECT_THAT(kernfit("whatif d\xc3\xa9/k.cu --gpu sm_86 -k k").out,
              AllOf(HasSubstr("of 4 inlining edits"), HasSubstr("on Shape::area"), HasSubstr("on target")));
}

TEST_F(WhatIfs, ASweepAndALinkThatBreaks) {
  take("linked_callee");
  const std::string call = "whatif render.cu shade.cu --gpu sm_86 --nvcc-flags=-rdc=true -k render_called ";
  const JsonValue variants = answer(call + "--sweep-registers 128,255 --block 512")["variants"];
  EXPECT_EQ(variants[1]["kernels"][0]["new_max_block"].number(), 512);
  EXPECT_LE(variants[1]["kernels"][0]["new_registers"].number(), 128);
  EXPECT_EQ(variants[2]["kernels"][0]["new_max_block"].number(), 256);
  const Ran broken = kernfit(call + "--launch-bounds render_called=1024 -o bounds.patch");
  EXPECT_EQ(broken.exit_code, 1);
  EXPECT_THAT(broken.out, AllOf(HasSubstr("breaks the link"), HasSubstr("172")));
  EXPECT_FALSE(fs::exists("bounds.patch"));
}

TEST_F(WhatIfs, AWrongCallCompilesNothing) {
  expect_refusal("a.cu", "give an edit");
  expect_refusal("a.cu --launch-bounds k", "KERNEL=THREADS[,BLOCKS]");
  expect_refusal("a.cu --launch-bounds k=2048", "threads from 1 to 1024");
  expect_refusal("a.cu --max-registers 0", "registers from 1 to 255");
  expect_refusal("a.cu --maxnreg =32", "name is missing");
  expect_refusal("a.cu -k k -o a.patch", "takes one variant");
  expect_refusal("app.o --lto", "only sources");
}

// The compiler stands still in the middle of the batch, with a mirror of the sources on disk.
TEST_F(WhatIfs, AHungCompilerIsStoppedByTheTimeLimitOrCtrlC) {
  put("tree/k.cu", "__device__ int f(int x) { return x * x; }\n__global__ void k(int* p) { *p = f(*p); }\n");
  put("g++", R"(#!/bin/sh
grep -qs __noinline__ tree/k.cu && { echo $$ >"$HUNG"; exec sleep 100; }
exec g++ "$@"
)");
  fs::permissions("g++", fs::perms::owner_all);
  fs::create_directory("temp");
  const auto before = snapshot("tree");
  const std::string call = formatted(
      "HUNG=$PWD/hung TMPDIR=$PWD/temp exec env --default-signal=INT {} whatif tree/k.cu --gpu sm_86 "
      "--nvcc-flags=-ccbin=$PWD/g++ -k k",
      KERNFIT_PROGRAM);
  const auto expect_tidy = [&] {
    EXPECT_TRUE(fs::is_empty("temp"));
    EXPECT_EQ(snapshot("tree"), before);
    EXPECT_NE(run({"sh", "-c", "kill -0 $(cat hung)"}).exit_code, 0);
    fs::remove("hung");
  };
  const Ran interrupted =
      run({"sh", "-c",
           formatted("({}) & until [ -s hung ] || ! kill -0 $!; do sleep 0.05; done; kill -INT $!; wait $!",
                     call)});
  EXPECT_EQ(interrupted.exit_code, 130) << interrupted.err;
  expect_tidy();
  const Ran late = run({"sh", "-c", call + " --timeout 5"});
  EXPECT_THAT(late.out, AllOf(HasSubstr("timed out after 5 s"),
                              HasSubstr("identical machine code  __forceinline__ on f")));
  expect_tidy();
}

}  // namespace
}  // namespace kernfit

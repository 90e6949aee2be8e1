#include <span>

#include "harness/answers.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

// It needs a few registers more than a block of 1024 allows, so a cap is a light fix and ends the search.
constexpr std::string_view reversal = R"(__device__ __forceinline__ void reverse(volatile float* p) {
  float kept[64];
#pragma unroll
  for (int i = 0; i < 64; ++i) kept[i] = p[i];
#pragma unroll
  for (int i = 0; i < 64; ++i) p[i] = kept[63 - i];
}
)";

class Fixes : public Answers {
 protected:
  void SetUp() override {
    Answers::SetUp();
    fs::copy(project_file("examples/linked_callee"), ".");
  }

  // Applies the fix to a copy, and builds that with nvcc alone.
  static void expect_as_promised(const JsonValue& fix, const Words& sources, bool rdc) {
    SCOPED_TRACE(fix["summary"].text());
    fs::remove_all("copy");
    for (const std::string& file : sources) put("copy/" + file, read_file(file));
    fs::copy("shade.cuh", "copy");
    write_file("fix.patch", fix["patch"].text());
    if (fix["patch"].text() != "null") tool("patch -d copy -p1 -i ../fix.patch");
    std::string cubins;
    for (const std::string& file : sources) {
      std::string flags = rdc ? " -rdc=true" : "";
      for (const JsonValue& change : fix["flags"].items()) {
        if (change["unit"].text() == "null" || change["unit"].text() == file)
          flags += ' ' + joined(texts(change["add"]), " ");
      }
      tool(formatted("nvcc -arch=sm_86 -cubin{} copy/{} -o {}.cubin", flags, file, file));
      append(cubins, " {}.cubin", file);
    }
    if (rdc) tool("nvcc -arch=sm_86 -dlink -cubin -o linked.cubin" + cubins);
    for (const JsonValue& built :
         answer(rdc ? "report linked.cubin" : "report" + cubins)["functions"].items()) {
      const JsonValue promised = fix["functions"].with("name", built["name"].text());
      for (const char* key :
           {"registers", "stack", "spill_stores", "spill_loads", "static_shared", "code_size", "max_threads"})
        EXPECT_EQ(built[key].text(), promised[key].text()) << key << " of " << built["name"].text();
    }
  }

  static void write_kernel(const std::string& head) {
    write_file("k.cu", formatted("#include \"shade.cuh\"\r\n{}(float* p, int n) {{\r\n  p[threadIdx.x] = "
                                 "shade(p, threadIdx.x, n);\r\n}}\r\n",
                                 head));
  }
};

TEST_F(Fixes, TheSmallerBlockLeadsWhereKeepingTheBlockSpillsHeavily) {
  const JsonValue repair = answer(
      "fix render.cu shade.cu --nvcc-flags=-rdc=true --gpu sm_86 -k render_called --block 1024 --shared 4K");
  const std::vector<JsonValue> fixes = repair["fixes"].items();
  ASSERT_GE(fixes.size(), 2U);
  EXPECT_EQ(fixes[0]["block"].number(), 256);
  EXPECT_EQ(fixes[0]["verified"].text(), "false");
  EXPECT_THAT(texts(fixes[0]["conditions"]),
              AllOf(Contains(HasSubstr("grid")), Contains(HasSubstr("barrier"))));
  for (const JsonValue& fix : std::span(fixes).subspan(1)) {
    EXPECT_EQ(fix["block"].text(), "null");
    EXPECT_GT(fix["new_spills_in_loops"].number(), 0);
    EXPECT_EQ(fix["functions"].with("name", "_Z13render_calledPKfPfi")["max_threads"].number(), 1024);
    if (!contains(fix["flags"].text(), "lto")) expect_as_promised(fix, {"render.cu", "shade.cu"}, true);
  }
  EXPECT_THAT(repair["rejected"].with("summary", "__launch_bounds__(1024) on render_called")["reason"].text(),
              HasSubstr("device link"));
}

TEST_F(Fixes, ALinkThatFailsOnACap) {
  write_file("k.cu",
             "#include \"shade.cuh\"\n__global__ void __launch_bounds__(384) k(float* p) { *p = "
             "shade_call(p, 1, *p); }\n__global__ void idle(float* p) { *p = 0; }\n");
  const JsonValue repair = answer("fix k.cu shade.cu --nvcc-flags=-rdc=true --gpu sm_86");
  EXPECT_THAT(repair["link_problem"].text(), HasSubstr("max regcount"));
  const JsonValue cap = repair["fixes"][0];
  EXPECT_EQ(cap["flags"].text(),
            R"([{"add":["-Xptxas=--device-function-maxrregcount=168"],"remove":[],"unit":"shade.cu"}])");
  EXPECT_EQ(cap["other_kernels"].text(), "[]");
  const JsonValue looser = repair["fixes"].with("block", "256");
  EXPECT_THAT(looser["patch"].text(), HasSubstr("+__global__ void __launch_bounds__(256) k("));
  expect_as_promised(looser, {"k.cu", "shade.cu"}, true);
}

TEST_F(Fixes, BoundsThatRefuseTheBlockAreRaisedInAFileWithCrlf) {
  write_kernel("__global__ void __launch_bounds__(128) k");
  const std::string call = "fix k.cu --gpu sm_86 -k k --block 16,16";
  const JsonValue fixes = answer(call)["fixes"];
  // The source may size its arrays by its bounds, so the block that it declares comes first.
  EXPECT_EQ(fixes[0]["block"].number(), 128);
  EXPECT_EQ(fixes[1]["summary"].text(), "__launch_bounds__(256) on k");
  EXPECT_EQ(fixes[1]["verified"].text(), "false");
  EXPECT_THAT(texts(fixes[1]["conditions"]), Contains(HasSubstr("declared for blocks of at most 128")));
  expect_as_promised(fixes[1], {"k.cu"}, false);
  const std::string before = read_file("k.cu");
  EXPECT_THAT(kernfit(call + " -o k.patch").out, HasSubstr("2. __launch_bounds__(256) on k (conditional)"));
  tool("patch -p1 -i k.patch");
  EXPECT_EQ(read_file("k.cu"), replaced(before, "128", "256"));
}

TEST_F(Fixes, OneInstanceGetsBoundsOfItsOwn) {
  write_file("k.cu", std::string(reversal) + R"(
template <class Real, int Steps = 1> __global__ void k(float* p, int n);
template <typename T, int N> __global__ void k(float* p, int n) { reverse(p + N * sizeof(T)); }
template __global__ void k<float, 1>(float*, int);
template __global__ void k<float, 2>(float*, int);
template __global__ void k<int, 2>(float*, int);
)");
  const JsonValue fixes = answer("fix k.cu --gpu sm_86 -k k<int,*> --block 1024")["fixes"];
  const JsonValue alone = fixes[0];
  EXPECT_EQ(alone["summary"].text(), "__launch_bounds__(1024) on k<int, 2> alone");
  EXPECT_THAT(alone["patch"].text(), AllOf(HasSubstr("(std::is_same<Real, int>::value ? 1024 : 0) k("),
                                           HasSubstr("(std::is_same<T, int>::value ? 1024 : 0) k(")));
  EXPECT_EQ(alone["other_kernels"].text(), "[]");
  expect_as_promised(alone, {"k.cu"}, false);
  EXPECT_EQ(fixes[1]["other_kernels"].items().size(), 2U);
  EXPECT_THAT(kernfit("whatif k.cu --gpu sm_86 --launch-bounds k<*1>=512,2").out,
              AllOf(HasSubstr("changes k<float, 1>"), HasSubstr("(N == 1 ? 512 : 0, N == 1 ? 2 : 0) k(")));
}

// Under -maxrregcount a small kernel takes more registers than it would by itself.
TEST_F(Fixes, NoCooperativeLaunchLosesItsBlocks) {
  const auto repair = [](const std::string& wait) {
    write_file("k.cu", formatted(R"({}{}
__global__ void k(float* p) {{ reverse(p); }}
__global__ void other(float* p, int n) {{
  float sum = 0;
#pragma unroll 32
  for (int i = 0; i < n; ++i) sum += p[i * n + threadIdx.x];
  {};
  p[threadIdx.x] = sum;
}}
)",
                                 wait.empty() ? "" : "#include <cooperative_groups.h>\n", reversal, wait));
    return answer("fix k.cu --gpu sm_80 -k k --block 1024 --all");
  };
  const std::string cap = "-maxrregcount=64";
  EXPECT_THAT(
      repair("cooperative_groups::this_grid().sync()")["rejected"].with("summary", cap)["reason"].text(),
      HasSubstr("other (sm_80) waits for its whole grid"));
  EXPECT_THAT(texts(repair("")["fixes"].with("summary", cap)["conditions"]),
              ElementsAre(HasSubstr("Fewer blocks of other")));
  write_file("kernfit.toml", "[[kernel]]\nname = 'other'\nblock = 256\ncooperative = true\n");
  EXPECT_THAT(repair("")["rejected"].with("summary", cap)["reason"].text(),
              HasSubstr("launched cooperatively"));
  write_file("kernfit.toml", "[[kernel]]\nname = 'other'\nblock = 256\n");
  EXPECT_EQ(repair("")["fixes"].with("summary", cap)["verified"].text(), "true");
}

// The host compiler logs each preprocessing for sm_75, and takes a second over -G.
TEST_F(Fixes, OtherArchitecturesWaitForTheBestAndTheSearchHasAnEnd) {
  write_file("k.cu",
             formatted("{}__global__ void __launch_bounds__(128) k(float* p) {{ reverse(p); }}\n", reversal));
  put("g++", R"(#!/bin/sh
case "$*" in *ARCH__=750*) grep -o 'bounds__([0-9]*\|maxnreg' k.cu >>"$(dirname "$0")/sm_75" ;; esac
case "$*" in *CUDACC_DEBUG*) sleep 1 ;; esac
exec g++ "$@"
)");
  fs::permissions("g++", fs::perms::owner_all);
  const std::string call = formatted(
      "fix k.cu --nvcc-flags=-ccbin={}/g++ --nvcc-flags=-gencode=arch=compute_75,code=sm_75 "
      "--nvcc-flags=-gencode=arch=compute_86,code=sm_86 --gpu sm_86 -k k --top 1 --block ",
      fs::current_path().string());
  const JsonValue repair = answer(call + "1024");
  EXPECT_THAT(repair["rejected"].text(), HasSubstr("-maxrregcount"));
  EXPECT_EQ(repair["fixes"][1]["functions"][0]["max_threads"].number(), 1024);
  EXPECT_EQ(read_file("sm_75"), "bounds__(128\nbounds__(1024\n");

  fs::remove_all(cache_folder());
  const JsonValue late = answer(call + "1024 --time 1");
  EXPECT_EQ(late["fixes"][1]["summary"].text(), "__launch_bounds__(1024) on k");
  EXPECT_THAT(texts(late["unfinished"]), Contains(HasSubstr("-maxrregcount")));
}

TEST_F(Fixes, NoOtherInstanceLosesItsBlock) {
  write_file("k.cu", R"(
template <bool small> __global__ void __launch_bounds__(small ? 128 : 1024) k(float* p, int n) { *p = n; }
template __global__ void k<true>(float*, int);
template __global__ void k<false>(float*, int);
)");
  const JsonValue fixes = answer("fix k.cu --gpu sm_86 -k k<true> --block 512")["fixes"];
  EXPECT_THAT(fixes.text(), AllOf(HasSubstr("__maxnreg__(128)"), Not(HasSubstr("__launch_bounds__(512) k(")),
                                  HasSubstr("(small ? 512 : small ? 128 : 1024)")));
}

TEST_F(Fixes, SharedMemoryAndWhatNoBuildCanFix) {
  write_file("k.cu", "extern __shared__ int s[];\n__global__ void k(int* p) { *p = s[*p]; }\n");
  const std::string call = "fix k.cu --gpu rtx3080 -k k --block ";
  const JsonValue opt_in = answer(call + "256 --shared 64K")["fixes"][0];
  EXPECT_THAT(
      texts(opt_in["launch_changes"]),
      ElementsAre(HasSubstr("cudaFuncSetAttribute(k, cudaFuncAttributeMaxDynamicSharedMemorySize, 65536)")));
  const JsonValue shed = answer(call + "256 --shared 128K --opt-in")["fixes"];
  EXPECT_EQ(shed[0]["summary"].text(), "29,696 fewer bytes of shared memory");
  EXPECT_EQ(shed[1]["block"].number(), 192);
  EXPECT_EQ(answer(call + "2048")["fixes"][0]["block"].number(), 1024);
  EXPECT_EQ(answer(call + "1024 --grid 100 --cooperative")["fixes"][0]["summary"].text(),
            "a grid of 68 blocks");
  EXPECT_EQ(answer(call + "256 --grid 1,70000", 1)["fixes"].text(), "[]");
  EXPECT_THAT(kernfit(call + "256").out, HasSubstr("nothing to fix"));
  EXPECT_THAT(kernfit("fix k.cu --gpu rtx3080").err, HasSubstr("give --kernel and --block"));
}

}  // namespace
}  // namespace kernfit

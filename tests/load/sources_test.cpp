#include "harness/reports.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* render = "@examples/linked_callee/render.cu @examples/linked_callee/shade.cu";
constexpr const char* tile = R"(#include "size.h"
__global__ void tile(int* out) { __shared__ int t[SIZE]; t[threadIdx.x] = *out; __syncthreads(); *out = t[*out]; })";

class Sources : public Reports {};

TEST_F(Sources, GiveTheFiguresOfTheirCubin) {
  tool(
      "nvcc -cubin -arch=sm_86 -maxrregcount=32 -DHELPER=__noinline__ @examples/local_table.cu -o "
      "table.cubin");
  const Rows rows = figures(
      "@examples/local_table.cu --nvcc-flags=-maxrregcount=32 --nvcc-flags=-DHELPER=__noinline__ --gpu "
      "rtx3080");
  EXPECT_EQ(rows, figures("table.cubin"));
  EXPECT_EQ(rows.at(0).at("stack"), "64");
}

TEST_F(Sources, AreLinkedWithEveryKernelKept) {
  tool(formatted("nvcc -rdc=true -arch=sm_86 -dlink -cubin {} -o linked.cubin", render));
  const std::string sources = formatted("{} --nvcc-flags=-dc --gpu sm_86", render);
  EXPECT_EQ(figures(sources), figures("linked.cubin"));
  const CsvRow called = kernel(sources, "render_called");
  EXPECT_EQ(called.at("registers"), "172");
  EXPECT_EQ(called.at("compiled_registers"), "24");
  EXPECT_EQ(called.at("final"), "true");
}

TEST_F(Sources, TheDeviceRuntimesKernelsShowOnlyByName) {
  put("nested.cu", "__global__ void child() {}\n__global__ void parent() { child<<<1, 1>>>(); }");
  const std::string input = "nested.cu --nvcc-flags=-rdc=true --gpu sm_86";
  EXPECT_EQ(kernels(input).size(), 2U);
  EXPECT_FALSE(kernels(input + " -k memset_3d_device").empty());
}

TEST_F(Sources, AreCompiledOnlyForTheGpuButWithTheMacrosOfAll) {
  put("many.cu", R"(#if __CUDA_ARCH__ != 860
#error not wanted
#endif
static __global__ void sized(int* out) {
  constexpr int archs[] = {__CUDA_ARCH_LIST__};
  __shared__ int t[sizeof(archs)];
  t[*out] = 1;
  *out = t[2];
}
void* address = (void*)sized;)");
  put("build.log",
      "nvcc -dc -gencode=arch=compute_80,code=sm_80 -gencode=arch=compute_86,code=sm_86 "
      "-gencode=arch=compute_90,code=[sm_90,compute_90] many.cu");
  EXPECT_EQ(kernel("-p build.log --gpu rtx3080", "sized").at("static_shared"), "48");
  EXPECT_THAT(kernfit("-p build.log").err, HasSubstr("not wanted"));
}

TEST_F(Sources, ListACalleeOnceForAllTheCallsThroughPointers) {
  put("table.cu", R"(__device__ float halve(float x) { return x / 2; }
__device__ float (*chosen)(float) = halve;
__global__ void twice(float* out) { *out = chosen(chosen(*out)); })");
  const std::string tree =
      kernfit("explain table.cu --nvcc-flags=-rdc=true --gpu sm_86 --no-live-registers").out;
  EXPECT_THAT(tree, HasSubstr("-> halve"));
  EXPECT_THAT(tree, testing::Not(HasSubstr("as above")));
}

TEST_F(Sources, AreLinkedWithObjects) {
  tool("nvcc -dc -arch=sm_86 @examples/linked_callee/shade.cu");
  const std::string inputs = "@examples/linked_callee/render.cu shade.o --nvcc-flags=-dc --gpu sm_86";
  EXPECT_EQ(kernel(inputs, "render_called").at("registers"), "172");
  EXPECT_THAT(kernfit(inputs).out, Not(HasSubstr("Undefined reference")));
}

TEST_F(Sources, AreLinkedWithLto) {
  const std::string sources =
      formatted("{} --nvcc-flags=-dc --nvcc-flags=-dlto --nvcc-flags=-arch=sm_86", render);
  EXPECT_EQ(kernels(sources).size(), 3U);
  EXPECT_EQ(kernel(sources, "render_inlined").at("registers"), "80");
  EXPECT_EQ(kernel(sources, "render_called").at("final"), "true");
}

TEST_F(Sources, AFailedLinkIsDiagnosed) {
  const std::string alone = "@examples/linked_callee/render.cu --nvcc-flags=-dc --gpu sm_86";
  EXPECT_EQ(kernel(alone, "render_called").at("final"), "false");
  EXPECT_EQ(kernfit("check --block 256 -k render_called " + alone).exit_code, 3);
  put("capped.cu", R"(__device__ float shade_call(const float*, int, int);
__global__ void __launch_bounds__(1024) capped(float* out) { *out = shade_call(out, 1, 2); })");
  const Ran capped =
      kernfit("check --block 32 capped.cu @examples/linked_callee/shade.cu --nvcc-flags=-dc --gpu sm_86");
  EXPECT_EQ(capped.exit_code, 1);
  EXPECT_THAT(capped.out, HasSubstr("shade_call (172)"));
}

TEST_F(Sources, KeepTheirArchitecturesUnlessOneIsAdded) {
  const std::string source =
      "@examples/same_code.cu --nvcc-flags=-gencode=arch=compute_80,code=[sm_80,sm_86]";
  EXPECT_EQ(kernels(source + " -k by_hand").size(), 2U);
  EXPECT_EQ(kernel(source + " --gpu sm_89", "by_hand").at("arch"), "sm_86");
  EXPECT_EQ(kernfit("check --block 32 --gpu h100 " + source).exit_code, 1);
  EXPECT_EQ(kernel(source + " --gpu h100 --add-arch", "by_hand").at("arch"), "sm_90");
}

TEST_F(Sources, CompilerErrorsPassThroughAndTheRestIsReported) {
  put("broken.cu", "__global__ void broken() {\n  nonsense = 1;\n}\n");
  const Ran ran = kernfit("broken.cu @examples/same_code.cu");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("\n  broken.cu(2): error: identifier \"nonsense\" is undefined\n"));
  EXPECT_THAT(ran.out, HasSubstr("by_hand"));
}

TEST_F(Sources, AMissingToolkitGetsOneMessage) {
  put("a.cu", "");
  put("b.cu", "");
  const Ran ran = run({"env", "PATH=/nowhere", "CUDA_HOME=", "CUDA_PATH=", KERNFIT_PROGRAM, "a.cu", "b.cu"});
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("Install the CUDA toolkit"));
  EXPECT_EQ(std::ranges::count(ran.err, '\n'), 1);
}

TEST_F(Sources, InAFolderAreNeverCompiled) {
  fs::create_directory("tree");
  fs::copy(project_file("examples/same_code.cu"), "tree");
  tool("nvcc -ptx tree/same_code.cu -o tree/same_code.ptx");
  EXPECT_EQ(kernfit("tree").exit_code, 2);
  EXPECT_FALSE(fs::exists(cache_folder()));
}

TEST_F(Sources, FlagsThatNameOutputsWriteNothing) {
  put("tree/size.h", "#define SIZE 10");
  put("tree/it's a; tile.cu", tile);
  const auto before = snapshot("tree");
  fs::create_directory("temp");
  const Ran ran =
      run({"env", "-C", "tree", "TMPDIR=" + fs::absolute("temp").string(), "NVCC_APPEND_FLAGS=--keep",
           KERNFIT_PROGRAM, "it's a; tile.cu",
           "--nvcc-flags=-c -o a.o -MD -MF a.d --time a.csv -t4 -Xcompiler -MD,-MF,b.d,-save-temps=cwd"});
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_EQ(snapshot("tree"), before);
  EXPECT_TRUE(fs::is_empty("temp"));
}

TEST_F(Sources, TheCacheFollowsHeadersAndFlags) {
  put("tile.cu", tile);
  put("far/size.h", "#ifndef SIZE\n#define SIZE 10\n#endif");
  const auto shared = [](const std::string& more) {
    return kernel("tile.cu --nvcc-flags=-Inear --nvcc-flags=-Ifar " + more, "tile").at("static_shared");
  };
  EXPECT_EQ(shared(""), "40");
  EXPECT_EQ(shared("--nvcc-flags=-DSIZE=20"), "80");
  const auto time = fs::last_write_time("far/size.h");
  put("far/size.h", "#ifndef SIZE\n#define SIZE 30\n#endif");
  fs::last_write_time("far/size.h", time);
  EXPECT_EQ(shared(""), "120");
  put("near/size.h", "#define SIZE 40");
  EXPECT_EQ(shared(""), "160");
  for (const auto& entry : fs::directory_iterator(cache_folder() / "kernfit"))
    fs::resize_file(entry.path(), entry.file_size() * 99 / 100);
  EXPECT_EQ(shared(""), "160");
}

TEST_F(Sources, TheCacheNoticesAHeaderThatAppears) {
  put("tile.cu", tile);
  put("size.h", "#if __has_include(<local.h>)\n#define SIZE 30\n#else\n#include <lib/value.h>\n#endif");
  put("far/lib/value.h", "#define SIZE 10");
  put("near/lib/other.h", "");
  const auto shared = [] {
    return kernel("tile.cu --nvcc-flags=-Inear --nvcc-flags=-Ifar", "tile").at("static_shared");
  };
  EXPECT_EQ(shared(), "40");
  put("near/lib/value.h", "#define SIZE 20");
  EXPECT_EQ(shared(), "80");
  put("near/local.h", "");
  EXPECT_EQ(shared(), "120");
}

TEST_F(Sources, AnInterruptStopsTheToolsAndRemovesTheirFiles) {
  // The preprocessor waits on this header until it is stopped.
  put("tile.cu", tile);
  tool("mkfifo size.h");
  fs::create_directory("temp");
  const Ran ran = run({"env", "TMPDIR=" + fs::absolute("temp").string(), "timeout", "--foreground",
                       "--preserve-status", "-s", "INT", "2", KERNFIT_PROGRAM, "tile.cu"});
  EXPECT_EQ(ran.exit_code, 130);
  EXPECT_EQ(ran.err, "");
  EXPECT_TRUE(fs::is_empty("temp"));
  // Opening a pipe that nobody reads fails at once.
  EXPECT_THAT(run({"dd", "if=/dev/null", "of=size.h", "oflag=nonblock"}).err,
              AllOf(HasSubstr("size.h"), Not(HasSubstr("records"))));
}

}  // namespace
}  // namespace kernfit

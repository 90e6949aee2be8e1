// Inputs that show only part of the truth must not give a clean answer.
#include "harness/reports.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Doubts : public Reports {
 protected:
  // Makes NAME.cubin, or whatever `flags` ask for.
  static std::string build(const std::string& name, std::string_view source,
                           const char* flags = "-rdc=true -cubin -arch=sm_86") {
    put(name + ".cu", source);
    return tool(formatted("nvcc -w {} {}.cu", flags, name));
  }
  static int verdict(const std::string& arguments) { return kernfit("check " + arguments).exit_code; }
};

TEST_F(Doubts, ASharedArrayOfAnotherUnitIsNotTheDynamicOne) {
  build("user", R"(extern __shared__ float tile[8192], dynamic[];
    __global__ void sized(float* p) { tile[threadIdx.x] = *p; __syncthreads(); *p = tile[7]; }
    __global__ void unsized(float* p) { dynamic[threadIdx.x] = *p; __syncthreads(); *p = dynamic[7]; })");
  build("owner", "__shared__ float tile[8192]; __device__ float first() { return *tile; }");
  EXPECT_EQ(verdict("user.cubin -k unsized --block 32 --shared 40K"), 0);
  EXPECT_EQ(verdict("user.cubin -k sized --block 32 --shared 40K"), 3);
  EXPECT_EQ(verdict("user.cubin owner.cubin -k sized --block 32 --shared 40K"), 1);
  EXPECT_EQ(verdict("user.cubin owner.cubin -k sized --block 32"), 0);
}

TEST_F(Doubts, NoOptInHelpsStaticSharedMemoryThroughItsLink) {
  build("both", R"(__device__ __noinline__ float pick(int i) {
      __shared__ float a[8000]; a[threadIdx.x] = i; __syncthreads(); return a[i]; }
    __global__ void k(float* p) { __shared__ float b[8000]; b[threadIdx.x] = *p; __syncthreads(); *p = pick(b[3]); })");
  EXPECT_THAT(run({"nvlink", "-arch=sm_86", "both.cubin", "-o", "linked"}).err, HasSubstr("too much shared"));
  EXPECT_THAT(kernfit("check both.cubin --block 32 --opt-in").out,
              HasSubstr("FAILS: its device link will fail"));
  EXPECT_THAT(kernfit("both.cubin").out, HasSubstr("will not link"));
}

TEST_F(Doubts, AKernelDoesNotLaunchIfAnotherBreaksItsLink) {
  const std::string fine = "__global__ void fine(int* p) { *p = 1; }\n";
  const std::string heavy = R"(__device__ __noinline__ float pick(int i) {
      __shared__ float a[8000]; a[threadIdx.x] = i; __syncthreads(); return a[i]; }
    __global__ void heavy(float* p) { __shared__ float b[8000]; b[threadIdx.x] = *p; __syncthreads(); *p = pick(b[3]); })";
  build("fine", fine);
  build("heavy", heavy);
  build("both", fine + heavy);
  const Ran ran = kernfit("check both.cubin -k fine --block 32");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("another kernel, heavy, breaks the link"));
  EXPECT_EQ(verdict("fine.cu heavy.cu --nvcc-flags=-rdc=true --gpu sm_86 -k fine --block 32"), 1);
  // Two objects need not go into one program.
  EXPECT_EQ(verdict("fine.cubin heavy.cubin -k fine --block 32"), 3);

  for (const char* scope : {"", " -k fine"})
    EXPECT_THAT(kernfit(formatted("diff fine.cubin both.cubin{}", scope)).out,
                HasSubstr("heavy (sm_86) will not link"));
  EXPECT_EQ(kernfit("diff fine.cubin both.cubin").exit_code, 1);
  EXPECT_EQ(kernfit("diff both.cubin both.cubin").exit_code, 0);
}

TEST_F(Doubts, AGpuThatLosesItsCodeIsNoRemovedKernel) {
  build("k", "__global__ void k(int* p) { *p = 1; }", "-ptx -arch=compute_75");
  for (const int sm : {75, 80, 86}) tool(formatted("ptxas -arch=sm_{0} k.ptx -o {0}.cubin", sm));
  const auto pack = [](const std::string& name, const std::vector<int>& sms, bool with_ptx) {
    std::string command =
        "fatbinary --create=" + name + (with_ptx ? " --image3=kind=ptx,sm=75,file=k.ptx" : "");
    for (const int sm : sms) append(command, " --image3=kind=elf,sm={0},file={0}.cubin", sm);
    tool(command);
  };
  pack("all", {75, 80, 86}, false);
  pack("no75", {80, 86}, false);
  pack("no86", {75, 80}, false);
  pack("jit", {80, 86}, true);
  kernfit("all --format json -o baseline.json");
  for (const char* old : {"all", "baseline.json"}) {
    const Ran ran = kernfit(formatted("diff {} no75", old));
    EXPECT_EQ(ran.exit_code, 1);
    EXPECT_THAT(ran.out, ContainsRegex("k on sm_75:.*can no longer launch"));
  }
  EXPECT_EQ(kernfit("diff all no75 --gpu sm_86").exit_code, 0);
  EXPECT_EQ(kernfit("diff no75 all").exit_code, 0);
  EXPECT_THAT(kernfit("diff all no86 --format json").out, HasSubstr(R"("removed":0)"));
  EXPECT_EQ(kernfit("diff all no86").exit_code, 0);
  EXPECT_EQ(kernfit("diff all jit").exit_code, 3);

  const Ran without_ptx = kernfit("diff jit all");
  EXPECT_EQ(without_ptx.exit_code, 1);
  EXPECT_THAT(without_ptx.out, HasSubstr("Kernels that ran on sm_90, "));
  EXPECT_THAT(kernfit("jit").out, testing::Not(HasSubstr("PTX")));
}

TEST_F(Doubts, TheDeviceRuntimeIsNotBlamedForSpills) {
  build("k", "__global__ void k(int* p) { cudaMemcpyAsync(p, p + 9, 8, cudaMemcpyDeviceToDevice); }",
        "-dc -arch=sm_86");
  tool("nvcc -arch=sm_86 -dlink -cubin k.o -o linked");
  EXPECT_THAT(kernfit("linked --format csv").out, HasSubstr("__cudaCDP2MemcpyAsync"));
  EXPECT_THAT(kernfit("linked").out, testing::Not(HasSubstr("spills registers")));
}

TEST_F(Doubts, CodeThatCannotBeReadMayHoldTheKernel) {
  const std::string fill = "template <class T> __global__ void fill(T* p) { *p = 1; }\n";
  const std::string other = "__global__ void other(int* p) { *p = 2; }";
  build("read", fill + "template __global__ void fill(int*);" + other, "-fatbin -arch=sm_86");
  build("ptx", fill + "template __global__ void fill(float*);", "-fatbin -arch=compute_86");
  build("apart", "__global__ void apart() {}", "-fatbin -arch=sm_86");
  put("mixed", read_file("read.fatbin") + read_file("ptx.fatbin"));
  EXPECT_THAT(kernfit("mixed").out, HasSubstr("they have no machine code: 1 PTX (sm_86)"));
  EXPECT_EQ(verdict("mixed -k fill --block 32"), 3);
  EXPECT_EQ(verdict("mixed -k f* --block 32"), 3);
  EXPECT_EQ(verdict("mixed apart.fatbin -k other --block 32"), 0);
  EXPECT_EQ(verdict("mixed apart.fatbin -k other --block 32 --gpu sm_86"), 0);

  put("whole", read_file("read.fatbin") + read_file("apart.fatbin"));
  EXPECT_THAT(kernfit("diff whole mixed").out, HasSubstr("only PTX or LTO-IR, which may hold it"));
  EXPECT_EQ(kernfit("diff whole mixed").exit_code, 3);
  EXPECT_EQ(kernfit("diff whole read.fatbin").exit_code, 0);

  tool("nvcc -c -arch=sm_86 -Xcompiler -flto apart.cu");
  EXPECT_THAT(kernfit("apart.o").err, HasSubstr("-flto, which hides its kernels"));
  tool("ar rcs libapart.a apart.o");
  EXPECT_EQ(verdict("read.fatbin libapart.a --block 32"), 3);
}

TEST_F(Doubts, AStaleProgramDoesNotSpeakForItsObjects) {
  const std::string log =
      tool("nvcc -rdc=true -cubin -arch=sm_86 -Xptxas -v @examples/linked_callee/render.cu");
  build("light", "__device__ float shade_call(const float* p, int, int) { return *p; }");
  tool("nvlink -arch=sm_86 render.cubin light.cubin -o stale");
  tool("nvcc -rdc=true -cubin -arch=sm_86 @examples/linked_callee/shade.cu");
  EXPECT_EQ(kernels("stale render.cubin light.cubin -k render_called").size(), 1U);
  EXPECT_EQ(verdict("stale render.cubin shade.cubin -k render_called --block 1024"), 1);

  // The callee that is not there may spill, and lower the occupancy.
  EXPECT_THAT(kernfit("render.cubin").out, ContainsRegex("render_called +sm_86 +24[+] +0[+] +0[+] .*<=100%"));
  put("build.log", log);
  EXPECT_THAT(kernfit("build.log").out, testing::AllOf(ContainsRegex("render_called +sm_86 +24 +0[+] +0[+] "),
                                                       HasSubstr("no figures from a device link")));
}

TEST_F(Doubts, ARuleHoldsOnAGpuThatRunsEarlierCode) {
  build("k", "__global__ void k() {}", "-cubin -arch=sm_80");
  put("kernfit.toml",
      "defaults.block = 32\n[[kernel]]\nname = 'k'\ngpus = ['rtx3080', 'h100']\nshared = '128K'\nopt_in = "
      "true");
  EXPECT_THAT(kernfit("check k.cubin").out,
              testing::AllOf(HasSubstr("k on RTX 3080 (sm_86) FAILS"), HasSubstr("2 launches")));
  EXPECT_EQ(verdict("k.cubin --gpu a100"), 0);
}

TEST_F(Doubts, DiffAlsoHoldsARuleOnSuchAGpu) {
  build("old", "__global__ void k(int* p) { *p = 1; }", "-cubin -arch=sm_80");
  build("new", "__global__ void k(int* p) { __shared__ volatile int s[512]; s[*p] = 1; }",
        "-cubin -arch=sm_80");
  put("kernfit.toml", "[[kernel]]\nname = 'k'\ngpus = 'rtx3080'\nblock = 32\nshared = '98K'\nopt_in = true");
  EXPECT_THAT(kernfit("diff old.cubin new.cubin").out,
              testing::AllOf(HasSubstr("k on RTX 3080"), HasSubstr("now fails")));
}

TEST_F(Doubts, ANewParameterDoesNotHideARegression) {
  build("old", "__global__ void step(float* p) { *p = 1; }");
  build("new", R"(__global__ void __launch_bounds__(128) step(float* p, int at) {
    float table[64]; for (int i = 0; i < 64; ++i) table[i] = p[i] * p[i + 64]; *p = table[at]; })");
  const Ran ran = kernfit("diff old.cubin new.cubin");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("its parameters changed"));
  put("run.json",
      R"({"schema": 1, "launches": [{"name": "_Z4stepPf", "block": "256", "grid": "1", "cluster": null,
    "dynamic_shared": 0, "opt_in": false, "cooperative": false, "non_portable_cluster": false}]})");
  EXPECT_EQ(verdict("old.cubin --launches run.json"), 0);
  EXPECT_EQ(verdict("new.cubin --launches run.json"), 1);
}

}  // namespace
}  // namespace kernfit

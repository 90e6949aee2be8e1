// What the real tools print must give the figures of the cubin that they describe.
#include "harness/workshop.h"

namespace kernfit {
namespace {

constexpr const char* source = R"(
__device__ __noinline__ float pick(const float* p, int i) {
  volatile float a[20];
  for (int j = 0; j < 20; ++j) a[j] = p[j * i];
  return a[i % 20];
}
__global__ void tiled(float* p, int i) {
  __shared__ float s[512];
  volatile float own[8];
  own[i % 8] = pick(p, i);
  s[threadIdx.x] = own[3];
  __syncthreads();
  p[i] = s[i];
}
)";

class RealLogs : public Workshop, public testing::WithParamInterface<const char*> {
 protected:
  static void build(const std::string& flags) {
    write_file("k.cu", source);
    write_file("build.log", tool("nvcc -cubin k.cu -o k.cubin -Xptxas -v -arch=" + (GetParam() + flags)));
    write_file("dump.log", tool("cuobjdump -res-usage k.cubin"));
  }

  static void expect_figures_of_cubin() {
    const Program binary = load_linked({"k.cubin"});
    const Function& want = function_in(binary, "tiled");
    ASSERT_EQ(want.static_shared.value, 2048);
    ASSERT_GE(want.stack.value, 80);
    for (const char* file : {"build.log", "dump.log"}) {
      SCOPED_TRACE(file);
      const Program log = load_linked({file});
      const Function& got = function_in(log, "tiled");
      EXPECT_EQ(got.registers, want.registers);
      EXPECT_EQ(got.stack.value, want.stack.value);
      EXPECT_EQ(got.static_shared.value, want.static_shared.value);
      for (const auto figure :
           {&Function::frame, &Function::barriers, &Function::constant, &Function::spill_stores})
        EXPECT_TRUE(!(got.*figure).known() || (got.*figure).value == (want.*figure).value);
    }
  }
};

TEST_P(RealLogs, WholeProgram) {
  build("");
  expect_figures_of_cubin();
}

TEST_P(RealLogs, DeviceLink) {
  build(" -rdc=true -dlink -Xnvlink -v");
  expect_figures_of_cubin();
  EXPECT_EQ(function_in(load_linked({"build.log"}), "tiled").finality, Finality::final);
}

TEST_P(RealLogs, UnlinkedCodeIsNotFinal) {
  build(" -rdc=true");
  for (const char* file : {"build.log", "dump.log"})
    EXPECT_NE(function_in(load_linked({file}), "tiled").finality, Finality::final) << file;
}

INSTANTIATE_TEST_SUITE_P(Architectures, RealLogs, testing::Values("sm_86", "sm_90", "sm_120"));

}  // namespace
}  // namespace kernfit

#include "load/ptx.h"

#include "harness/reports.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::HasSubstr;

class Ptx : public Reports {
 protected:
  void SetUp() override {
    Reports::SetUp();
    put("hungry.cu", formatted("#include \"{}\"\n__global__ void hungry(float* out, int n) {{ *out = "
                               "shade(out, threadIdx.x, n); }}",
                               project_file("examples/linked_callee/shade.cuh")));
  }

  // What ptxas makes of the same PTX for this GPU.
  static std::string registers_on(const std::string& arch, const std::string& flags = "") {
    tool(formatted("nvcc -cubin -arch=compute_80 -code={} {} hungry.cu -o expected.cubin", arch, flags));
    return kernel("expected.cubin", "hungry").at("registers");
  }
};

TEST_F(Ptx, AFileGivesEstimatesThatDecideNoVerdict) {
  tool("nvcc -ptx -arch=compute_80 hungry.cu -o no_extension");
  EXPECT_EQ(kernel("no_extension", "hungry").at("arch"), "sm_80");
  const CsvRow row = kernel("no_extension --gpu h100", "hungry");
  EXPECT_EQ(row.at("arch"), "sm_90");
  EXPECT_EQ(row.at("final"), "false");
  EXPECT_EQ(row.at("registers"), registers_on("sm_90"));
  EXPECT_EQ(kernel("no_extension --nvcc-flags=-maxrregcount=32", "hungry").at("registers"), "32");
  for (const char* launch : {"--gpu h100 --block 32", "--gpu h100 --block 1024", "--gpu sm_75 --block 32"})
    EXPECT_EQ(kernfit(formatted("check no_extension {}", launch)).exit_code, 3) << launch;
}

TEST_F(Ptx, AFileMayBeOlderThanPtxasOrCallOtherFiles) {
  put("old.ptx",
      "/* old */ .version 6.0\n.target sm_50\n.address_size 64\n.visible .entry idle() { ret; }\n");
  EXPECT_EQ(kernel("old.ptx", "idle").at("final"), "false");
  tool(
      "nvcc -ptx -rdc=true -arch=compute_86 @examples/linked_callee/render.cu "
      "@examples/linked_callee/shade.cu");
  const CsvRow row = kernel("render.ptx shade.ptx --nvcc-flags=-rdc=true", "render_called");
  EXPECT_EQ(row.at("registers"), "172");
  EXPECT_EQ(row.at("final"), "false");
  EXPECT_EQ(kernel("render.ptx", "render_called").at("stack_bounded"), "false");
  put("bad.ptx", ".version 8.0\n.target sm_80\nnonsense\n");
  EXPECT_THAT(kernfit("bad.ptx").err, HasSubstr("bad.ptx, line 3"));
}

TEST_F(Ptx, InABinaryIsAssembledOnlyForAGpuWithoutMachineCode) {
  tool("nvcc -c -arch=sm_80 hungry.cu");
  EXPECT_EQ(kernel("hungry.o", "hungry").at("final"), "true");
  EXPECT_EQ(kernel("hungry.o --gpu rtx3080", "hungry").at("final"), "true");
  EXPECT_FALSE(fs::exists(cache_folder()));
  const CsvRow row = kernel("hungry.o --gpu h100", "hungry");
  EXPECT_EQ(row.at("final"), "false");
  EXPECT_EQ(row.at("registers"), registers_on("sm_90"));
  EXPECT_EQ(kernels("hungry.o --gpu h100 --gpu a100").size(), 2U);
  const Ran bare = run({"env", "PATH=/nowhere", "CUDA_HOME=", "CUDA_PATH=", KERNFIT_PROGRAM, "check",
                        "hungry.o", "--gpu", "h100", "--block", "32"});
  EXPECT_EQ(bare.exit_code, 3);
}

TEST_F(Ptx, ThatIsAllABinaryHoldsIsAssembledWithItsOptions) {
  tool("nvcc -c -arch=compute_80 -maxrregcount=40 hungry.cu");
  const CsvRow row = kernel("hungry.o", "hungry");
  EXPECT_EQ(row.at("arch"), "sm_80");
  EXPECT_EQ(row.at("registers"), "40");
  EXPECT_EQ(kernfit("check hungry.o --block 32").exit_code, 3);
}

TEST(NamesInText, ManyMangledNamesMatchWholeWords) {
  Patterns patterns;
  for (int i = 0; i < 10; ++i) patterns.emplace_back("_Z2k" + std::to_string(i) + "v");
  EXPECT_TRUE(may_name_any(".entry _Z5otherv() .entry _Z2k7v(", patterns));
  EXPECT_TRUE(may_name_any(".text._Z2k9v$1", patterns));
  EXPECT_FALSE(may_name_any(".entry _Z2k7vv( plain", patterns));
  patterns.emplace_back("plain");
  EXPECT_TRUE(may_name_any(".entry plain(", patterns));
}

}  // namespace
}  // namespace kernfit

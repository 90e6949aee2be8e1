#include "load/packed_inputs.h"

namespace kernfit {
namespace {

// clang 19 cannot read the headers of CUDA 13, so it compiles without them.
class ClangObjects : public PackedInputs {
 protected:
  static void compile_with_clang(const std::string& options) {
    write_file("k.cu",
               "struct dim3;\n"
               "extern \"C\" int cudaConfigureCall(), cudaSetupArgument(const void*, unsigned long, unsigned "
               "long),\n"
               "    cudaLaunch(const void*);\n"
               "__attribute__((global)) void scale(float* data) { *data *= 2; }\n");
    tool(
        "clang++-19 -x cuda -nocudainc -nocudalib --cuda-path=. -Wno-unknown-cuda-version "
        "--offload-arch=sm_86 "
        "--cuda-feature=+ptx80 -O2 -c k.cu -o k.o -fgpu-rdc --offload-new-driver " +
        options);
  }
};

TEST_F(ClangObjects, TheOffloadingSectionIsRead) {
  compile_with_clang("--cuda-device-only");
  fs::rename("k.o", "k.cubin");
  compile_with_clang("");
  EXPECT_EQ(figures_in({"k.o"}), figures_in({"k.cubin"}));
  expect_ran("check k.o --block 1024", 0, {"scale"});
}

TEST_F(ClangObjects, BitcodeIsCountedAndDecidesNothing) {
  compile_with_clang("-foffload-lto");
  expect_ran("check k.o --block 1024", 3, {"LTO"});
}

}  // namespace
}  // namespace kernfit

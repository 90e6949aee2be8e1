#include <llvm/BinaryFormat/COFF.h>

#include "load/packed_inputs.h"

namespace kernfit {
namespace {

class WindowsFiles : public PackedInputs {
 protected:
  // nvcc makes no Windows objects on Linux, so this puts a fatbin in the section that it would use.
  static void wrap(const std::string& stem, const std::string& section,
                   const std::string& target = "x86_64") {
    write_file(stem + ".s",
               formatted(".section {},\"dr\"\n.balign 8\n.incbin \"{}.fatbin\"\n", section, stem));
    tool(formatted("clang-19 --target={}-pc-windows-msvc -c {}.s -o {}.obj", target, stem, stem));
  }
};

TEST_F(WindowsFiles, OneKernelHasTheSameFiguresInEveryForm) {
  compile("-fatbin", "k.fatbin");
  const Words expected = figures_in({"k.fatbin"});
  ASSERT_THAT(expected, testing::Contains(testing::StartsWith("weigh_all sm_86")));
  write_file("start.c", "__declspec(dllexport) int start(void) { return 0; }");
  for (const std::string target : {"x86_64", "aarch64"}) {
    tool(formatted("clang-19 --target={}-pc-windows-msvc -c start.c -o start.obj", target));
    for (const std::string section : {".nv_fatb", ".rdata"}) {
      wrap("k", section, target);
      tool("lld-link-19 /dll /noentry /nodefaultlib /out:k.dll /implib:import.lib start.obj k.obj");
      tool("lld-link-19 /entry:start /subsystem:console /nodefaultlib /out:app.exe start.obj k.obj");
      tool("lld-link-19 /lib /out:k.lib start.obj k.obj import.lib");
      tool("cmake -E tar cf k.whl --format=zip k.dll import.lib");
      for (const char* form : {"k.obj", "k.lib", "k.dll", "app.exe", "k.whl"})
        EXPECT_EQ(figures_in({form}), expected) << form << ' ' << target << ' ' << section;
    }
  }
  expect_ran("report import.lib", 2, {}, "no CUDA code found");
  write_file("cut.dll", read_file("k.dll").substr(0, 2500));
  expect_ran("report cut.dll k.obj", 2, {"weigh_all"}, "cut.dll: ");
}

TEST_F(WindowsFiles, ALibraryOfRelocatableObjectsIsLinked) {
  for (const std::string unit : {"render", "shade"}) {
    tool(formatted("nvcc -arch=sm_86 -rdc=true -fatbin @examples/linked_callee/{0}.cu -o {0}.fatbin", unit));
    wrap(unit, "__nv_relfatbin");
  }
  tool("lld-link-19 /lib /out:render.lib render.obj shade.obj");
  tool(
      "nvcc -arch=sm_86 -rdc=true -dlink -cubin @examples/linked_callee/render.cu "
      "@examples/linked_callee/shade.cu -o linked.cubin");
  const Program library = load_linked({"render.lib"});
  const Program linked = load_linked({"linked.cubin"});
  EXPECT_GT(function_in(library, "render_called").registers.value, 72);
  EXPECT_EQ(function_in(library, "render_called").registers.value,
            function_in(linked, "render_called").registers.value);
}

TEST_F(WindowsFiles, AnObjectForLinkTimeCodeGenerationIsRefusedWithAdvice) {
  const std::string header = std::string("\0\0\xff\xff\1\0\x64\x86\0\0\0\0", 12) +
                             std::string(llvm::COFF::ClGlObjMagic, sizeof llvm::COFF::ClGlObjMagic);
  write_file("k.obj", header + "__cudaRegisterFatBinary");
  expect_ran("report k.obj", 2, {}, "compiled with /GL");
}

}  // namespace
}  // namespace kernfit

#include "analyze/link.h"

#include "analyze/call_graph.h"
#include "harness/random_program.h"
#include "harness/workshop.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

using testing::HasSubstr;

class AgainstNvlink : public Workshop, public testing::WithParamInterface<unsigned> {};

TEST_P(AgainstNvlink, RandomCallGraph) {
  const unsigned seed = GetParam();
  const char* arch = std::array{"sm_86", "sm_90", "sm_120"}[seed % 3];
  Words objects;
  for (const std::string& source : random_program({seed, 3, seed % 4 == 1, seed % 4 == 2, seed % 2 == 1})) {
    write_file("unit.cu", source);
    objects.push_back(formatted("unit{}.cubin", objects.size()));
    tool(formatted("nvcc -w -rdc=true -cubin -arch={} unit.cu -o {}", arch, objects.back()));
  }
  const std::string log = tool(formatted("nvlink -arch={} {} -o linked.cubin", arch, joined(objects, " ")));
  const Program model = load_linked(objects);
  const Program real = load_linked({"linked.cubin"});
  for (const char* name : {"k0", "k1", "k2", "k3", "k4"}) {
    SCOPED_TRACE(name);
    const Function& ours = function_in(model, name);
    const Function& theirs = function_in(real, name);
    EXPECT_EQ(ours.registers.value, theirs.registers.value);
    EXPECT_EQ(ours.barriers.value, theirs.barriers.value);
    EXPECT_EQ(ours.static_shared.value, theirs.static_shared.value);
    EXPECT_EQ(ours.unbounded != Unbounded::no, contains(log, formatted("'{}' cannot be statically", name)));
    if (ours.unbounded == Unbounded::no) EXPECT_EQ(ours.stack.value, theirs.stack.value);
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, AgainstNvlink, testing::Range(0U, 36U));

class Linking : public Workshop {
 protected:
  static void compile(const std::string& name, const std::string& flags = "") {
    tool(formatted("nvcc -dc -arch=sm_86 {} @examples/linked_callee/{}.cu", flags, name));
  }
};

TEST_F(Linking, ForeseesARegisterCapConflict) {
  compile("render", "-maxrregcount=64");
  compile("shade");
  EXPECT_THAT(run({"nvcc", "-dlink", "-arch=sm_86", "render.o", "shade.o"}).err,
              HasSubstr("max regcount of 64"));
  const Ran ran = kernfit("check render.o shade.o --kernel render_called --block 32");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, HasSubstr("its device link will fail"));
  EXPECT_THAT(ran.out, HasSubstr("render_called -> shade_call"));
}

TEST_F(Linking, LtoCodeDecidesNothing) {
  tool("nvcc -dc -gencode arch=compute_86,code=[sm_86,lto_86] @examples/linked_callee/render.cu");
  for (const char* block : {"32", "1024"}) {
    const Ran ran = kernfit(formatted("check render.o --kernel render_inlined --block {}", block));
    EXPECT_EQ(ran.exit_code, 3) << ran.out;
    EXPECT_THAT(ran.out, HasSubstr("LTO-IR"));
  }
}

TEST_F(Linking, TwoDefinitionsOfAKernelDecideNothing) {
  write_file("twice.cu", R"(#include "shade.cuh"
    template <class T> __global__ void twice(T* p) { *p = HEAVY ? shade(p, *p, p[1]) : 1; }
    template __global__ void twice(float*);)");
  const std::string build = "nvcc -dc -arch=sm_86 -I @examples/linked_callee twice.cu";
  tool(build + " -DHEAVY=1 -o heavy.o");
  tool(build + " -DHEAVY=0 -o light.o");
  EXPECT_EQ(kernfit("check heavy.o --block 1024").exit_code, 1);
  EXPECT_EQ(kernfit("check heavy.o light.o --block 1024").exit_code, 3);
  EXPECT_EQ(kernfit("check heavy.o light.o --block 32").exit_code, 3);
}

TEST(CallGraph, AnyDepthIsFollowed) {
  constexpr int depth = 100000;
  Program program;
  Module& module = program.modules.emplace_back(Module{.arch = {90}, .linkage = Linkage::relocatable});
  for (int i = 0; i < depth; ++i) {
    Function& function = module.functions.emplace_back(Function{.name = Name(formatted("f{}", i))});
    function.kind = i == 0 ? FunctionKind::kernel : FunctionKind::device;
    function.registers = Figure::exact(i == depth - 1 ? 99 : 24);
    function.frame = Figure::exact(8);
    if (i + 1 < depth) function.calls.push_back({Name(formatted("f{}", i + 1)), CallKind::direct, i + 1});
  }
  link(program);
  const Function& kernel = module.functions.front();
  EXPECT_EQ(kernel.stack, Figure::exact(8 * depth));
  EXPECT_EQ(kernel.registers, Figure::exact(99));
  EXPECT_EQ(register_path(kernel).size(), size_t{depth});
}

}  // namespace
}  // namespace kernfit

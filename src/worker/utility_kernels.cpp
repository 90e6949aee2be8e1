// These are PTX, which every driver compiles for its own GPU, so building kernfit needs no nvcc.
#include "worker/utility_kernels.h"

namespace kernfit::worker {
namespace {

using probe::must;

static_assert(protocol::chunk_bytes == 1 << 20, "the shift in compare_ptx");

// A grid-stride loop over the bytes from `begin` to `end`, `width` at a time.
std::string compare_ptx(const std::string& name, int width) {
  const std::string load = "ld.global.u" + std::to_string(width * 8);
  return ".visible .entry " + name + R"((.param .u64 first, .param .u64 second, .param .u64 begin,
                                        .param .u64 end, .param .u64 marks) {
  .reg .pred %p; .reg .u32 %r<4>; .reg .u64 %a, %b, %at, %end, %marks, %step, %x, %y;
  ld.param.u64 %a, [first]; ld.param.u64 %b, [second]; ld.param.u64 %at, [begin];
  ld.param.u64 %end, [end]; ld.param.u64 %marks, [marks];
  mov.u32 %r0, %ntid.x; mov.u32 %r1, %ctaid.x; mov.u32 %r2, %tid.x; mov.u32 %r3, %nctaid.x;
  mad.lo.u32 %r1, %r1, %r0, %r2; mul.lo.u32 %r3, %r3, %r0; mov.u32 %r0, )" +
         std::to_string(width) + R"(;
  mad.wide.u32 %at, %r1, %r0, %at; mul.wide.u32 %step, %r3, %r0;
next:
  setp.ge.u64 %p, %at, %end; @%p ret;
  add.u64 %x, %a, %at; add.u64 %y, %b, %at; )" +
         load + " %x, [%x]; " + load + R"( %y, [%y];
  setp.ne.u64 %p, %x, %y; shr.u64 %x, %at, 20; add.u64 %x, %x, %marks; @%p st.global.u8 [%x], 1;
  add.u64 %at, %at, %step; bra next;
}
)";
}

constexpr const char* linger_ptx = R"(.visible .entry kernfit_linger() {
  .reg .pred %p; .reg .u64 %until, %now;
  mov.u64 %until, %clock64; add.u64 %until, %until, 80000;
wait:
  mov.u64 %now, %clock64; setp.lt.u64 %p, %now, %until; @%p bra wait;
  ret;
}
)";

}  // namespace

UtilityKernels::UtilityKernels() {
  const std::string ptx = ".version 6.0\n.target sm_50\n.address_size 64\n" +
                          compare_ptx("kernfit_compare_words", 8) + compare_ptx("kernfit_compare_bytes", 1) +
                          linger_ptx;
  CUmodule module = nullptr;
  must(CU(cuModuleLoadData)(&module, ptx.c_str()), "compiling the comparison");
  must(CU(cuModuleGetFunction)(&compare_words_, module, "kernfit_compare_words"), "loading the comparison");
  must(CU(cuModuleGetFunction)(&compare_bytes_, module, "kernfit_compare_bytes"), "loading the comparison");
  must(CU(cuModuleGetFunction)(&linger_, module, "kernfit_linger"), "loading the comparison");
}

void UtilityKernels::mark_differences(CUdeviceptr first, CUdeviceptr second, uint64_t size,
                                      CUdeviceptr marks) const {
  const auto compare = [&](CUfunction function, uint64_t begin, uint64_t end) {
    if (begin == end) return;
    const auto blocks = static_cast<unsigned>(std::min<uint64_t>((end - begin) / 8192 + 1, 4096));
    std::array<void*, 5> arguments{&first, &second, &begin, &end, &marks};
    must(CU(cuLaunchKernel)(function, blocks, 1, 1, 256, 1, 1, 0, nullptr, arguments.data(), nullptr),
         "comparing its output");
  };
  const uint64_t in_words = (first | second) % 8 == 0 ? size / 8 * 8 : 0;
  compare(compare_words_, 0, in_words);
  compare(compare_bytes_, in_words, size);
}

void UtilityKernels::linger() const {
  must(CU(cuLaunchKernel)(linger_, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr), "timing it");
}

}  // namespace kernfit::worker

#include "read/unmarked_spills.h"

#include "harness/workshop.h"
#include "read/cubin.h"
#include "read/detail_reader.h"
#include "support/format.h"

namespace kernfit {
namespace {

class UnmarkedSpills : public Workshop, public testing::WithParamInterface<const char*> {};

// The marks of a newer ptxas are the oracle.
TEST_P(UnmarkedSpills, TheTotalsAloneFindTheMarkedInstructions) {
  tool(formatted("nvcc {} -lineinfo -cubin -o code.cubin @tests/cases/explain/causes.cu", GetParam()));
  const Module module = read_cubin(read_file("code.cubin"), {.keep_image = true});
  const Function& kernel = *std::ranges::find(module.functions, Name("_Z7crowdedPfi"), &Function::name);
  const FunctionDetail marked = DetailReader(module).read(kernel);
  ASSERT_TRUE(kernel.spills());
  std::vector<LocalAccess> accesses = marked.accesses;
  for (LocalAccess& access : accesses) access.kind = AccessKind::data;
  constexpr int64_t lookup_bytes = 48;
  EXPECT_FALSE(
      settle_spills(accesses, lookup_bytes, {kernel.spill_stores.value + 2, kernel.spill_loads.value}));
  EXPECT_TRUE(settle_spills(accesses, lookup_bytes, {kernel.spill_stores.value, kernel.spill_loads.value}));
  EXPECT_TRUE(std::ranges::equal(accesses, marked.accesses, {}, &LocalAccess::kind, &LocalAccess::kind));
}
INSTANTIATE_TEST_SUITE_P(Builds, UnmarkedSpills, testing::Values("-arch=sm_75", "-arch=sm_90 -rdc=true"));

}  // namespace
}  // namespace kernfit

#include "tune/judge.h"

#include <gmock/gmock.h>

namespace kernfit {
namespace {

using testing::HasSubstr;

// Two instances of one template, of which the program launches the first with 128 threads.
constexpr std::array instances{"_Z1kIfEvv", "_Z1kIdEvv"};

class Judging : public testing::Test, public Meter {
 protected:
  Judging() : baseline_(build({64, 64, 64, 64})) {
    workload_.subjects.push_back(
        {.kernel = baseline_.kernels().front(), .share = 0.5, .launches = {{{128}}}});
  }

  // The registers of both instances for sm_90, and then for sm_86.
  Variant& build(const std::array<int, 4>& registers) {
    Variant& variant = variants_.emplace_back();
    variant.program.modules.resize(2);
    for (size_t i = 0; i < registers.size(); ++i) {
      Module& module = variant.program.modules[i / 2];
      module.arch = {i < 2 ? 90 : 86};
      module.functions.push_back({.name = Name(instances[i % 2]),
                                  .kind = FunctionKind::kernel,
                                  .registers = Figure::exact(registers[i]),
                                  .stack = Figure::exact(0),
                                  .static_shared = Figure::exact(0),
                                  .bounds = {.known = true},
                                  .module = &module});
    }
    for (const Function* kernel : variant.kernels()) variant.kernels_by_name.emplace(kernel->name, kernel);
    return variant;
  }

  Candidate judged(const Variant& variant, const std::vector<BlockPromise>& promises = {}) {
    const Safety safety(workload_, promises, grid_waiting_);
    Judge judge(workload_, safety, *this, nullptr, 0);
    std::array<Candidate, 2> twins;
    for (Candidate& candidate : twins) judge.admit(candidate, variant, baseline_.kernels());
    judge.measure(std::array{&twins[0], &twins[1]}, Care::first_look);
    return twins[0];
  }

  std::vector<Reading> measure(const std::vector<Entry>& entries, Care /*care*/) override {
    measured_ += entries.size();
    return std::vector(entries.size(), reading_);
  }
  double seconds_for(const Subject& /*subject*/) const override { return 0; }

  std::deque<Variant> variants_;
  const Variant& baseline_;
  Workload workload_{&find_gpu("h100")};
  std::set<const Function*> grid_waiting_;
  Reading reading_{.ratios = {0.8}};
  size_t measured_ = 0;
};

TEST_F(Judging, TimesEachDistinctCodeOnce) {
  EXPECT_EQ(judged(build({64, 32, 64, 64})).fate, VariantFate::duplicate);
  EXPECT_DOUBLE_EQ(judged(build({32, 32, 32, 32})).saving, 0.1);
  EXPECT_EQ(measured_, 1);
}

TEST_F(Judging, NoInstanceOnAnyArchitectureLosesItsLargestBlockUnasked) {
  const Variant& variant = build({40, 64, 64, 128});
  EXPECT_FALSE(judged(variant).meets({}));
  EXPECT_TRUE(judged(variant).meets({.seen_blocks = true}));
  EXPECT_EQ(judged(variant).conditions.max_block, 512);
  EXPECT_TRUE(judged(variant, {{.threads = 512}}).meets({}));
  EXPECT_FALSE(judged(variant, {{.threads = 544}}).meets({}));
  EXPECT_FALSE(judged(variant, {{Pattern("other"), 512}}).meets({}));
  EXPECT_FALSE(judged(variant, {{Pattern("k"), 1024}, {.threads = 256}}).meets({}));
}

TEST_F(Judging, NoPromiseExcusesALaunchThatWasSeen) {
  workload_.subjects[0].launches = {{{1024}}};
  EXPECT_THAT(judged(build({72, 64, 64, 64}), {{.threads = 128}}).why, HasSubstr("would not launch"));
  workload_.subjects[0].launches = {{.block = {128}, .cooperative = true}};
  EXPECT_THAT(judged(build({72, 64, 64, 64}), {{.threads = 128}}).why, HasSubstr("cooperatively"));
  EXPECT_EQ(measured_, 0);
}

TEST_F(Judging, AKernelThatWaitsForItsGridKeepsItsBlocksThoughItWasNotLaunched) {
  const Variant& variant = build({32, 72, 64, 64});
  EXPECT_TRUE(judged(variant, {{.threads = 128}}).meets({}));
  grid_waiting_ = {baseline_.kernels()[1]};
  EXPECT_THAT(judged(variant, {{.threads = 128}}).why, HasSubstr("waits for its whole grid"));
}

TEST_F(Judging, AnyChangedBitNeedsATolerance) {
  reading_.difference = {.elements = 1};
  EXPECT_FALSE(judged(build({32, 64, 64, 64})).meets({}));
  EXPECT_TRUE(judged(build({32, 64, 64, 64})).meets({1e-9}));
  reading_.difference.largest = 0.5;
  EXPECT_EQ(judged(build({32, 64, 64, 64})).fate, VariantFate::differs);
}

TEST_F(Judging, LeavesAloneAKernelThatCannotBeChecked) {
  workload_.subjects[0].unsound = "it uses textures";
  EXPECT_THAT(judged(build({32, 64, 64, 64})).why, HasSubstr("cannot be checked"));
}

}  // namespace
}  // namespace kernfit

#include "load/triton.h"

#include "load/packed_inputs.h"

namespace kernfit {
namespace {

class TritonCache : public PackedInputs {
 protected:
  void SetUp() override {
    PackedInputs::SetUp();
    compile("-cubin", "plain.cubin");
    add_entry("A", 4, 65536);
  }

  static void add_entry(const std::string& key, int warps, int shared,
                        const std::string& name = "_Z9weigh_allPf") {
    const fs::path folder = fs::path("cache") / key;
    fs::create_directories(folder);
    fs::copy("plain.cubin", folder / "k.cubin");
    write_file(
        folder / "k.json",
        formatted(R"({{"num_warps": {}, "num_ctas": 1, "shared": {}, "name": "{}"}})", warps, shared, name));
  }
};

TEST_F(TritonCache, TheLaunchIsFoundInFoldersArchivesAndBesideANamedCubin) {
  tool("cmake -E tar czf json_first.tgz cache/A/k.json cache/A/k.cubin");
  tool("cmake -E tar cf json_last.zip --format=zip cache/A/k.cubin cache/A/k.json");
  for (const std::string input : {"cache", "cache/A/k.cubin", "json_first.tgz", "json_last.zip"}) {
    EXPECT_EQ(load_linked({input}).modules.at(0).jit_launch,
              (Launch{.block = {128}, .dynamic_shared = 65536, .opt_in = true}));
    EXPECT_EQ(figures_in({input}), figures_in({"plain.cubin"}));
    expect_ran("check " + input, 0, {"launches: 1 block on each SM"});
  }
}

TEST_F(TritonCache, NamesOutsideAsciiSurviveAZip) {
  add_entry("café", 8, 0);
  tool("cmake -E env LC_ALL=C.UTF-8 cmake -E tar cf k.zip --format=zip cache/café");
  const Program program = load_linked({"k.zip"});
  EXPECT_EQ(program.modules.at(0).place.input, "k.zip(cache/café/k.cubin)");
  EXPECT_EQ(program.modules.at(0).jit_launch.value().block, Dim3{256});
}

TEST_F(TritonCache, EachEntryIsJudgedAtItsOwnLaunch) {
  add_entry("B", 8, 163840);
  expect_ran("check cache", 1, {"cache/B/k.cubin", "163,840", "1 fail, 0 unknown, 1 ok"});
  // Machine code for sm_86 would run on sm_89, but Triton compiles again.
  expect_ran("check cache --gpu sm_89", 3, {"compiled again", "0 fail, 2 unknown, 0 ok"});
}

TEST_F(TritonCache, OptionsReplaceOnlyTheirPartOfTheLaunch) {
  expect_ran("check cache --shared 128K", 1, {"131,072"});
  expect_ran("check cache --shared 0", 0, {"12 blocks on each SM"});
  expect_ran("check cache --block 64", 0, {"65,536"});
  expect_ran("check cache --block 2048", 1, {"2,048 threads"});
}

TEST_F(TritonCache, AKernelWithNoLaunchNeverPasses) {
  expect_ran("check plain.cubin", 2, {}, "give --block");
  add_entry("B", 4, 0, "another_kernel");
  expect_ran("check cache/B", 2, {}, "give --block");
  expect_ran("check cache", 3, {"records no launch: 1 kernel (weigh_all"});
}

TEST_F(TritonCache, DamagedMetadataIsNamed) {
  add_entry("B", 0, 0);
  tool("cmake -E tar czf cache.tgz cache");
  expect_ran("report cache", 2, {"weigh_all"}, "cache/B/k.json: this Triton metadata is damaged");
  expect_ran("report cache.tgz", 2, {"weigh_all"},
             "cache.tgz(cache/B/k.json): this Triton metadata is damaged");
}

TEST(TritonMetadata, ClustersAndCooperativeLaunchesAreRead) {
  const auto launch = [](const std::string& keys) {
    return read_triton_metadata(R"({"num_warps": 4, "shared": 0, )" + keys + "}").value().launch;
  };
  EXPECT_EQ(launch(R"("num_ctas": 1, "cluster_dims": [1, 1, 1])").cluster, std::nullopt);
  EXPECT_EQ(launch(R"("num_ctas": 4, "cluster_dims": [2, 2, 1])").cluster, (Dim3{2, 2}));
  EXPECT_EQ(launch(R"("num_ctas": 4)").cluster, Dim3{4});
  EXPECT_TRUE(launch(R"("num_ctas": 16)").non_portable_cluster);
  EXPECT_TRUE(launch(R"("launch_cooperative_grid": true)").cooperative);
  EXPECT_FALSE(read_triton_metadata(R"({"64": {"num_warps": 4, "shared": 0}})"));
}

}  // namespace
}  // namespace kernfit

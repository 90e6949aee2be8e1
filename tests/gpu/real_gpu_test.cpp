// These need a GPU: `make gpu-test`.
#include "gpu/station.h"
#include "harness/stations.h"
#include "support/format.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class GpuRun : public RealStation {};
class GpuTune : public RealStation {};

TEST_F(GpuRun, ExplainsTheLinkedCallee) {
  tool(
      "nvcc -arch=native -rdc=true -I @examples/linked_callee @tests/cases/gpu/render_main.cu "
      "@examples/linked_callee/shade.cu -o app");
  const Ran ran = kernfit("run -- ./app");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("too many resources requested for launch (701)"),
                             HasSubstr("render_called -> shade_call")));
  EXPECT_EQ(written("run --save launches.json -- ./app", 1)["count"].number(), 0);
  const Ran checked = kernfit("check app --launches launches.json");
  EXPECT_EQ(checked.exit_code, 1);
  EXPECT_THAT(checked.out, HasSubstr("render_called -> shade_call"));
}

TEST_F(GpuRun, SeesEveryFormOfLaunchEvenBeforeACrash) {
  tool("nvcc -arch=native @tests/cases/gpu/launches.cu -lcuda -lnvrtc -o app");
  const JsonValue profile = written("run -- ./app", 1);
  const JsonValue good = profile["kernels"].with("demangled", "good(int*)");
  EXPECT_EQ(good["count_timed"].number(), 4);
  EXPECT_EQ(good["shapes"].items().size(), 2);
  EXPECT_EQ(profile["kernels"].with("demangled", "in_graph(int*)")["count_in_graphs"].number(), 5);
  EXPECT_EQ(profile["failures"].items().size(), 5);
  EXPECT_THAT(kernfit("run --all -- ./app abort").out,
              AllOf(HasSubstr("bad_block"), HasSubstr("bad_shared"), HasSubstr("bad_cooperative"),
                    HasSubstr("bad_cluster"), HasSubstr("bad_jit"), testing::Not(HasSubstr("no limit of"))));
}

TEST_F(GpuRun, ProfilesPyTorchAndTriton) {
  if (run({"python3", "-c", "import importlib.util as u; assert u.find_spec('triton')"}).exit_code != 0)
    GTEST_SKIP() << "no PyTorch with Triton";
  const JsonValue decay = written("run -- python3 @bench/train.py 15 256")["kernels"].with("name", "decay");
  EXPECT_EQ(decay["count_timed"].number(), 15);
  EXPECT_GT(decay["registers"].number(), 0);
}

TEST_F(GpuTune, ReplaysEachKindOfMemoryAndDeclinesTheRest) {
  tool("nvcc -arch=native @tests/cases/gpu/memories.cu -lcuda -o app");
  const JsonValue tuning = written("tune @tests/cases/gpu/memories.cu -k * --time 1 -- ./app");
  const std::map<std::string, std::string> declined{{"textured", "textures"}, {"heaped", "heap"}};
  EXPECT_EQ(tuning["kernels"].items().size(), 10);
  for (const JsonValue& kernel : tuning["kernels"].items()) {
    const std::string name(Name(kernel["name"].text()).bare());
    EXPECT_THAT(kernel["declined"].text(), HasSubstr(declined.contains(name) ? declined.at(name) : "null"))
        << name;
  }
  EXPECT_EQ(tuning["kernels"].with("demangled", "plain(float**)")["samples"].number(), 2);
  ASSERT_EQ(tuning["findings"].items().size(), 1) << tuning["findings"].text();
  EXPECT_THAT(tuning["findings"][0]["message"].text(), HasSubstr("varying differs from itself"));
}

TEST_F(GpuTune, GoesOnAfterAVariantThatFaultsHangsOrDiffers) {
  tool("nvcc -arch=native @tests/cases/gpu/memories.cu -lcuda -o app");
  Station station({});
  protocol::Trial trial{station.watch({"./app"}, {{"plain"}}).samples.at(0)};
  trial.elements.resize(trial.sample.regions.size());
  trial.most_rounds = trial.least_rounds = 3;
  for (const char* macro : {"SOUND", "FAULT", "HANG", "DIFFER", "SOUND_AGAIN"}) {
    tool(formatted("nvcc -arch=native -cubin -D{} @tests/cases/gpu/memories.cu -o k.cubin", macro));
    trial.contenders.push_back({station.add_cubin(read_file("k.cubin")), trial.sample.call.kernel});
    for (const protocol::Region& region : trial.sample.regions)
      trial.contenders.back().variables.push_back(region.variable);
  }
  const protocol::Result result = station.replay({trial}).at(0);
  ASSERT_EQ(result.error, "");
  EXPECT_EQ(result.performances[1].fate, protocol::Fate::faulted);
  EXPECT_EQ(result.performances[2].fate, protocol::Fate::hung);
  EXPECT_GT(result.performances[3].difference.elements, 0);
  EXPECT_EQ(result.performances[4].difference.elements, 0) << result.performances[4].error;
  EXPECT_EQ(result.performances[4].nanoseconds.size(), 3);
}

TEST_F(GpuTune, GivesAPatchThatMakesTheRealProgramFaster) {
  fs::copy_file(project_file("tests/cases/gpu/calls.cu"), "calls.cu");
  tool("nvcc -arch=native calls.cu -o before");
  const JsonValue result = written("tune calls.cu -- ./before")["result"];
  write_file("tuned.patch", result["patch"].text());
  tool("patch -p1 -i tuned.patch");
  tool("nvcc -arch=native calls.cu -o after");
  EXPECT_EQ(tool("./before"), tool("./after"));
  kernfit("run --save launches.json -- ./before");
  EXPECT_EQ(kernfit("check after --launches launches.json").exit_code, 0);
  EXPECT_GT(result["speedup"].number(), 1.5);
  EXPECT_GT(written("run -- ./before")["nanoseconds"].number(),
            1.5 * written("run -- ./after")["nanoseconds"].number());
}

TEST_F(GpuTune, DeclinesAVirtualCallUnlessItMayRerun) {
  fs::copy_file(project_file("tests/cases/gpu/calls.cu"), "calls.cu");
  tool("nvcc -arch=native -DVIRTUAL calls.cu -o app");
  const std::string tune = "tune calls.cu --nvcc-flags=-DVIRTUAL -k hash ";
  EXPECT_THAT(kernfit(tune + "-- ./app").out, AllOf(HasSubstr("virtual functions"), HasSubstr("--verify")));
  write_file("expected", tool("./app"));
  const JsonValue tuning = written(tune + "--time 15 --verify cmp\t{output}\texpected -- ./app");
  EXPECT_EQ(tuning["kernels"][0]["by_reruns"].text(), "true") << tuning.text();
  EXPECT_GT(tuning["result"]["speedup"].number(), 1.2);
}

}  // namespace
}  // namespace kernfit

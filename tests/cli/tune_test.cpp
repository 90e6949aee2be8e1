// The whole of `tune`, with real nvcc and the real worker, on a fake GPU whose times are set by registers.
#include <sys/file.h>

#include "harness/stations.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Tune : public FakeStation {
 protected:
  // Each test compiles much the same variants, so they share one cache and take turns to fill it.
  void SetUp() override {
    FakeStation::SetUp();
    flock(fileno(turn_.get()), LOCK_EX);
    setenv("XDG_CACHE_HOME", FAKE_STATION "/cache", 1);
    write_file("compile_commands.json", R"([{"directory": ")" FAKE_STATION R"(", "file": "app.cu",
                                             "command": "nvcc -arch=sm_90 -c app.cu"}])");
  }

  static std::string command(const std::string& options) {
    return "tune -p . " + options + " -- ./app 128 5";
  }
  static JsonValue tuned(const std::string& options = "") { return written(command(options)); }
  static JsonValue variant(const JsonValue& tuning, const std::string& edit) {
    return tuning["kernels"][0]["variants"].with("edits", "[\"" + edit + " on heavy\"]");
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> turn_{std::fopen(FAKE_STATION "/app.cu", "re"), std::fclose};
};

TEST_F(Tune, ChoosesTheFastestThatIsRightAndGoesOnAfterTheOthers) {
  set_rules("80=0.8,72=0.1 differs,64=faults,56=hangs,48=0.5 rounds,40=2");
  const JsonValue tuning = tuned();
  EXPECT_EQ(variant(tuning, "__maxnreg__(72)")["fate"].text(), "differs");
  EXPECT_EQ(variant(tuning, "__maxnreg__(64)")["fate"].text(), "faults");
  EXPECT_EQ(variant(tuning, "__maxnreg__(56)")["fate"].text(), "hangs");
  const JsonValue result = tuning["result"];
  EXPECT_NEAR(result["speedup"].number(), 1.25, 1e-4);
  EXPECT_EQ(result["edits"].text(), R"x(["__maxnreg__(80) on heavy"])x");
  EXPECT_NEAR(result["contributions"][0]["speedup"].number(), 1.25, 1e-4);
  EXPECT_THAT(result["patch"].text(), HasSubstr("+extern \"C\" __global__ void __maxnreg__(80) heavy("));
  EXPECT_NEAR(tuning["offers"][0]["speedup"].number(), 2, 1e-4);
  EXPECT_GT(tuning["offers"][0]["difference"].number(), 0);
  EXPECT_EQ(tuning["kernels"][0]["samples"].number(), 2);
}

TEST_F(Tune, TakesOtherRoundingOnlyWithinATolerance) {
  set_rules("48=0.5 rounds");
  EXPECT_THAT(kernfit(command("")).out,
              AllOf(HasSubstr("Keep what you have"), HasSubstr("with --tolerance 1e-6")));
  EXPECT_EQ(tuned("--tolerance 1e-9")["result"].text(), "null");
  EXPECT_NEAR(tuned("--tolerance 1e-6")["result"]["speedup"].number(), 2, 1e-4);
}

TEST_F(Tune, KeepsWhatYouHaveForAGainWithinTheNoise) {
  set_rules("80=0.995");
  const Ran ran = kernfit(command("-o tuned.patch"));
  EXPECT_EQ(ran.exit_code, 0);
  EXPECT_THAT(ran.out, HasSubstr("Keep what you have"));
  EXPECT_FALSE(fs::exists("tuned.patch"));
}

TEST_F(Tune, SaysThatAKernelDiffersFromItself) {
  set_rules("96=varies,80=0.5");
  const JsonValue tuning = tuned();
  EXPECT_THAT(tuning["findings"][0]["message"].text(), HasSubstr("heavy differs from itself between runs"));
  EXPECT_EQ(tuning["result"].text(), "null");
  EXPECT_NE(tuned("--tolerance 1e-5")["result"].text(), "null");
}

TEST_F(Tune, ConfirmsTheBestSoFarAfterCtrlC) {
  set_rules("80=0.5");
  // The launcher's fourth start is to time the first variants.
  write_file("launcher.sh",
             "echo >> starts; [ $(wc -l < starts) != 4 ] || { kill -INT $PPID; sleep 5; }; exec \"$@\"");
  const JsonValue tuning = tuned("--launcher sh\tlauncher.sh");
  EXPECT_EQ(tuning["stopped_by"].text(), "interrupt");
  EXPECT_NEAR(tuning["result"]["speedup"].number(), 2, 1e-4);
}

TEST_F(Tune, KeepsOneWorkerUnlessALauncherLendsTheGpu) {
  set_rules("80=0.5,roll_call");
  const auto processes = [](const std::string& options) {
    fs::remove_all("started");
    fs::create_directory("started");
    EXPECT_NEAR(tuned(options)["result"]["speedup"].number(), 2, 1e-4);
    int count = 0;
    for (const fs::directory_entry& process : fs::directory_iterator("started")) {
      EXPECT_FALSE(fs::exists("/proc" / process.path().filename()));
      ++count;
    }
    return count;
  };
  // Two that list the GPUs, the program, and the worker.
  EXPECT_EQ(processes(""), 4);
  EXPECT_GT(processes("--launcher env"), 6);
}

TEST_F(Tune, DeclinesAKernelWhoseDefinitionCannotBeFound) {
  write_file("release_only.h", "#ifdef __CUDACC_DEBUG__\n#error no debug builds\n#endif\n");
  const JsonValue tuning = tuned("--nvcc-flags=-include\t" + fs::absolute("release_only.h").string());
  EXPECT_THAT(tuning["kernels"][0]["declined"].text(), HasSubstr("no debug builds"));
  EXPECT_EQ(tuning["result"].text(), "null");
}

TEST_F(Tune, RerunsOnlyWithAVerifyCommand) {
  set_rules("96=faults_in_replay,48=0.5");
  EXPECT_THAT(kernfit(command("")).out, AllOf(HasSubstr("heavy: it does not replay"), HasSubstr("--verify")));
  write_file("expected", "result 39.75\n");
  const std::string options =
      "--nvcc-flags=-no-compress --verify cmp\t{output}\texpected --time 1 -j 3 "
      "--link-flags=-L" FAKE_STATION "\t-lcuda";
  const JsonValue tuning = tuned(options);
  EXPECT_EQ(tuning["kernels"][0]["by_reruns"].text(), "true") << tuning.text();
  EXPECT_NEAR(tuning["result"]["speedup"].number(), 2, 1e-4);
  set_rules("96=faults_in_replay,48=0.5 differs");
  EXPECT_EQ(variant(tuned(options), "__launch_bounds__(640, 2)")["why"].text(), "the --verify command fails");
}

TEST_F(Tune, SaysWhatIsWrongWithTheCall) {
  const auto refusal = [](const std::string& arguments) {
    const Ran ran = kernfit(arguments);
    EXPECT_EQ(ran.exit_code, 2) << ran.out;
    return ran.err;
  };
  EXPECT_THAT(refusal(command("--tolerance lots")), HasSubstr("not a relative difference"));
  EXPECT_THAT(refusal(command("--max-block 2048")), HasSubstr("no block has more than 1024"));
  EXPECT_THAT(refusal(command("--max-block hevy=64")), HasSubstr("heavy"));
  EXPECT_THAT(refusal("tune @tests/cases/gpu/app.cu --nvcc-flags=-arch=sm_86 -- ./app 128 1"),
              HasSubstr("not built for H100"));
  EXPECT_THAT(refusal("tune -p . -- false"), HasSubstr("exited with 1"));
  set_rules("absent");
  EXPECT_THAT(refusal(command("")), HasSubstr("no GPU found"));
}

}  // namespace
}  // namespace kernfit

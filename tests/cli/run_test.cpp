#include "harness/stations.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Run : public FakeStation {};

TEST_F(Run, ProfilesAProgramAfterItsOwnOutput) {
  const Ran ran = kernfit("run -- ./app 128 3");
  EXPECT_EQ(ran.exit_code, 0) << ran.err;
  EXPECT_THAT(ran.out, AllOf(StartsWith("result 9.75\n"), HasSubstr("3 launches ran on H100"),
                             HasSubstr("3.00 ms; none failed")));
  const JsonValue kernel = written("run -- ./app 128 3")["kernels"][0];
  EXPECT_EQ(kernel["name"].text(), "heavy");
  EXPECT_EQ(kernel["nanoseconds"].number(), 3000000);
  EXPECT_EQ(kernel["shapes"][0]["blocks_per_sm"].number(), 5);
}

TEST_F(Run, ExplainsAFailedLaunchThatTheProgramIgnores) {
  const Ran ran = kernfit("run -- ./app 1024 2");
  EXPECT_EQ(ran.exit_code, 1);
  EXPECT_THAT(ran.out, AllOf(HasSubstr("FAILS: too many resources requested for launch (701)"),
                             HasSubstr("Blocks of up to 640 threads launch"), HasSubstr("2 times")));
}

TEST_F(Run, ExplainsAFailedLaunchBeforeACrashAndDiesLikeTheProgram) {
  const Ran ran = run({"bash", "-c", "\"$0\" run -- ./app 1024 1 abort; echo status $?", KERNFIT_PROGRAM});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("(701)"), HasSubstr("status 134")));
}

TEST_F(Run, ExitsAsTheProgramDid) {
  EXPECT_EQ(kernfit("run -- ./app 128 1 7").exit_code, 7);
  EXPECT_EQ(kernfit("run -- ./app 1024 1 7").exit_code, 7);
}

TEST_F(Run, PassesOnASignal) {
  const Ran ran = run({"bash", "-c",
                       "\"$0\" run -- ./app 128 1 wait > log & until [ -s log ]; do sleep 0.01; done;"
                       "kill $!; wait $!; echo status $?; cat log",
                       KERNFIT_PROGRAM});
  EXPECT_THAT(ran.out, AllOf(HasSubstr("status 143"), HasSubstr("heavy"), HasSubstr("ended abruptly")));
}

TEST_F(Run, WatchesChildProcesses) {
  write_file("job.sh", "./app 128 2\n./app 256 1\n");
  const JsonValue kernel = written("run -- sh job.sh")["kernels"][0];
  EXPECT_EQ(kernel["count"].number(), 3);
  EXPECT_EQ(kernel["shapes"].items().size(), 2);
}

TEST_F(Run, SavesLaunches) {
  kernfit("run --save launches.json -- ./app 1024 2");
  const JsonValue saved = JsonValue::parse(read_file("launches.json"));
  EXPECT_EQ(saved["schema"].number(), 1);
  EXPECT_EQ(saved["launches"].text(),
            R"([{"block":[1024,1,1],"cluster":null,"cooperative":false,"count":2,"demangled":"heavy",)"
            R"("dynamic_shared":0,"gpu":"H100","grid":[40,1,1],"name":"heavy","non_portable_cluster":false,)"
            R"("opt_in":false}])");
  EXPECT_EQ(kernfit("check app --launches launches.json").exit_code, 1);
}

TEST_F(Run, GoesThroughALauncherAndLeavesNothingBehind) {
  const Ran ran = run({KERNFIT_PROGRAM, "run", "--launcher", "env FAKE_GPU=absent", "--work-dir", "shared",
                       "--", "./app", "128", "1"});
  EXPECT_THAT(ran.err, HasSubstr("no GPU found"));
  EXPECT_EQ(written("run --launcher nice --work-dir shared -- ./app 128 4")["count"].number(), 4);
  EXPECT_TRUE(fs::is_empty("shared"));
  EXPECT_THAT(kernfit("run --launcher false -- ./app 128 1").err, HasSubstr("did not start the program"));
}

TEST_F(Run, SaysWhatIsMissing) {
  const auto refusal = [](const std::string& arguments) {
    const Ran ran = kernfit(arguments);
    EXPECT_EQ(ran.exit_code, 2) << ran.err;
    return ran.err;
  };
  EXPECT_THAT(refusal("run -- ./absent"), HasSubstr("cannot run ./absent"));
  EXPECT_THAT(refusal("run ./app"), HasSubstr("give the program after --"));
  EXPECT_THAT(refusal("run --save app -- ./app 128 1"), HasSubstr("would overwrite"));
  set_rules("busy");
  EXPECT_THAT(refusal("run -- ./app 128 1"), HasSubstr("another profiler is attached"));
  setenv("KERNFIT_CUPTI", "./absent.so", 1);
  EXPECT_THAT(refusal("run -- ./app 128 1"), HasSubstr("no CUPTI found"));
  set_rules("absent");
  EXPECT_THAT(refusal("run -- ./app 128 1"), AllOf(HasSubstr("no GPU found"), HasSubstr("no CUDA-capable")));
  EXPECT_THAT(kernfit("run -- ./app 128 1").out, Not(HasSubstr("result")));
  setenv("CUDA_INJECTION64_PATH", "other.so", 1);
  EXPECT_THAT(refusal("run -- ./app 128 1"), HasSubstr("another profiler is attached"));
}

}  // namespace
}  // namespace kernfit

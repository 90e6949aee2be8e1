#include "toolkit/toolkit.h"

#include <cstdlib>

#include "harness/workshop.h"
#include "toolkit/shell_words.h"

namespace kernfit {
namespace {

using testing::ElementsAre;

class RecordingRunner : public ProcessRunner {
 public:
  Finished run(const Process& process) override {
    tools.push_back(fs::path(process.words.front()).filename().string());
    return system_runner().run(process);
  }

  Words tools;
};

class Toolkits : public Workshop {};

TEST(ShellWords, AreSplitAsAShellDoes) {
  EXPECT_THAT(split_words(R"(-DA=\"x\" "-DB=a\,b \"c\"" '-DC=\n' "")"),
              ElementsAre("-DA=\"x\"", R"(-DB=a\,b "c")", R"(-DC=\n)", ""));
  EXPECT_THAT(split_commands("cd 'a b'&&nvcc x.cu 2>&1 >log|tee ';'"),
              ElementsAre(Words{"cd", "a b"}, Words{"nvcc", "x.cu"}, Words{"tee", ";"}));
}

TEST_F(Toolkits, CompileOnlyTheDeviceSideAndOnlyOnce) {
  const Unit unit{.folder = fs::current_path(), .source = project_file("examples/same_code.cu")};
  RecordingRunner runner;
  const std::string fatbin = Toolkit(runner).compile(unit).fatbin;
  EXPECT_EQ(Toolkit(runner).compile(unit).fatbin, fatbin);
  EXPECT_THAT(runner.tools, ElementsAre("nvcc", "gcc", "cicc", "ptxas", "fatbinary"));
}

TEST_F(Toolkits, TheCacheKeepsToItsLimit) {
  const std::string result(400'000, 'x');
  setenv("KERNFIT_CACHE_MB", "1", 1);
  for (const char* key : {"a", "b", "c", "d"})
    Cache().store({key}, {}, result, fs::file_time_type::clock::now());
  int kept = 0;
  for (const char* key : {"a", "b", "c", "d"}) kept += static_cast<int>(Cache().find({key}) == result);
  unsetenv("KERNFIT_CACHE_MB");
  EXPECT_EQ(kept, 2);
}

}  // namespace
}  // namespace kernfit

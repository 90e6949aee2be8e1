// Full disks, closed pipes, endless inputs and other things that go wrong around the program.
#include "load/packed_inputs.h"

namespace kernfit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class Mishaps : public PackedInputs {
 protected:
  // The script knows kernfit as $0.
  static Ran shell(const std::string& script) { return run({"bash", "-c", script, KERNFIT_PROGRAM}); }

  static void write_long_log() {
    std::string log;
    for (int i = 0; i < 3000; ++i) {
      append(log, "ptxas info    : Compiling entry function 'k{}' for 'sm_86'\n", i);
      log += "ptxas info    : Used 32 registers, 368 bytes cmem[0]\n";
    }
    write_file("build.log", log);
  }

  static Words names_in(const fs::path& folder) {
    Words names;
    for (const auto& entry : fs::directory_iterator(folder)) names.push_back(entry.path().filename());
    return names;
  }
};

TEST_F(Mishaps, AFullDiskIsAnError) {
  write_long_log();
  const Ran ran = shell("$0 build.log >/dev/full");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_EQ(ran.err, "kernfit: standard output: cannot write: No space left on device\n");
}

TEST_F(Mishaps, AnOutputFileIsWholeOrUntouched) {
  write_long_log();
  fs::create_directory("saved");
  write_file("saved/base.json", "before");
  const Ran ran = shell("ulimit -f 64; $0 build.log --format json -o saved/base.json");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("saved/base.json: cannot write"));
  EXPECT_EQ(kernfit("missing.log -o saved/base.json").exit_code, 2);
  EXPECT_EQ(read_file("saved/base.json"), "before");
  EXPECT_THAT(names_in("saved"), ElementsAre("base.json"));
}

TEST_F(Mishaps, AClosedPipeEndsItQuietly) {
  write_long_log();
  const Ran ran = shell("$0 build.log --format csv | head -c 4");
  EXPECT_EQ(ran.out, "name");
  EXPECT_EQ(ran.err, "");
}

TEST_F(Mishaps, EndlessInputIsRefused) {
  expect_ran("/dev/zero", 2, {}, "/dev/zero: it is a device, not a file");
  const Ran ran = kernfit("-", "/dev/zero");
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("its first bytes are not those of"));
}

TEST_F(Mishaps, ACompressedFilePastTheLimitIsRefusedInLittleMemory) {
  compile("-cubin", "k.cubin");
  fs::resize_file("k.cubin", 64 << 20);
  tool("gzip -1 k.cubin");
  const std::string part = read_file("k.cubin.gz");
  std::string whole;
  for (int i = 0; i < 100; ++i) whole += part;
  write_file("huge.gz", whole);
  const Ran ran = run({"time", "-qf", "%M", "-o", "peak", KERNFIT_PROGRAM, "huge.gz"});
  EXPECT_EQ(ran.exit_code, 2);
  EXPECT_THAT(ran.err, HasSubstr("huge.gz: it unpacks to more than 768"));
  EXPECT_LT(std::stol(read_file("peak")), 1 << 20) << "KiB";
}

TEST_F(Mishaps, ACompressedLogNeedsNoTellingName) {
  write_long_log();
  fs::rename("build.log", "slurm-17.out");
  tool("gzip slurm-17.out");
  expect_ran("slurm-17.out.gz --kernel k2999", 0, {"k2999"});
}

TEST_F(Mishaps, LoopsOfLinksEnd) {
  fs::create_directories("build/sub");
  compile("-cubin", "build/k.cubin");
  fs::create_directory_symlink("..", "build/sub/up");
  fs::create_symlink("b", "build/a");
  fs::create_symlink("a", "build/b");
  EXPECT_EQ(figures_in({"build"}), figures_in({"build/k.cubin"}));
  expect_ran("report build/a", 2, {}, "build/a: cannot read it: Too many levels of symbolic links");
  expect_ran("report build -o build/a", 2, {}, "build/a: cannot write: Too many levels of symbolic links");
}

TEST_F(Mishaps, RunsShareTheCacheAndSurviveItsDamage) {
  fs::copy(project_file("examples/same_code.cu"), "k.cu");
  shell("for n in 1 2; do $0 k.cu --gpu sm_86 >$n.txt 2>&1 & done; wait");
  const std::string expected = read_file("1.txt");
  EXPECT_THAT(expected, HasSubstr("by_helper"));
  EXPECT_EQ(read_file("2.txt"), expected);
  for (const bool cut : {true, false}) {
    size_t damaged = 0;
    for (const auto& entry : fs::recursive_directory_iterator(cache_folder())) {
      if (!entry.is_regular_file() || entry.file_size() == 0) continue;
      std::string bytes = read_file(entry.path());
      bytes[bytes.size() - 100] ^= 1;
      write_file(entry.path(), cut ? bytes.substr(0, bytes.size() / 2) : bytes);
      ++damaged;
    }
    ASSERT_GT(damaged, 0);
    EXPECT_EQ(kernfit("k.cu --gpu sm_86").out, expected);
  }
}

TEST_F(Mishaps, NamesAndFlagsReachNoShell) {
  const std::string name = "a `touch one` $(touch two); touch three.cu";
  fs::copy(project_file("examples/same_code.cu"), name);
  const Ran ran =
      run({KERNFIT_PROGRAM, name, "--gpu", "sm_86", "--nvcc-flags=-DX='$(touch four)' -I'`touch five`'"});
  EXPECT_THAT(ran.out, HasSubstr("by_helper")) << ran.err;
  EXPECT_THAT(names_in("."), testing::UnorderedElementsAre(name, ".out", ".err"));
}

}  // namespace
}  // namespace kernfit

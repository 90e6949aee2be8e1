#include "load/load.h"
#include "load/packed_inputs.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

class Archives : public PackedInputs {
 protected:
  static void zip(const std::string& archive, const std::string& members) {
    tool(formatted("cmake -E tar cf {} --format=zip {}", archive, members));
  }

  // Spoils compressed bytes this far past a member's name.
  static void damage(const std::string& archive, const std::string& member, size_t distance) {
    std::string bytes = read_file(archive);
    write_file(archive, bytes.replace(bytes.find(member) + distance, 16, 16, '\xff'));
  }

  // Text that compresses poorly.
  static std::string numbers(unsigned count) {
    std::string text;
    for (unsigned i = 0; i < count; ++i) append(text, "{}\n", i * 2654435761U);
    return text;
  }
};

TEST_F(Archives, OneKernelHasTheSameFiguresInEveryForm) {
  fs::create_directories("package/lib");
  compile("-cubin", "k.cubin");
  compile("-c", "k.o");
  tool("llvm-ar-19 rc package/lib/libk.a k.o");
  write_file("package/notes.txt", "nothing of CUDA");
  write_file("package/empty", "");
  write_file("package/cut_host.so", "\177ELF and no more");
  fs::create_symlink("libk.a", "package/lib/alias.a");
  zip("k.whl", "package");
  tool("cmake -E tar cf k.tar package");
  tool("cmake -E tar czf k.tgz package");
  tool("cmake -E tar cjf k.tar.bz2 package");
  tool("cmake -E tar cJf no_ending package");
  tool("cmake -E tar cf pkg-k.tar.zst --zstd package");
  zip("k.conda", "pkg-k.tar.zst package/notes.txt");
  tool("gzip -k k.cubin");

  const Words expected = figures_in({"k.cubin"});
  ASSERT_THAT(expected, Contains(AllOf(StartsWith("weigh_all sm_86"), HasSubstr("stack=64 "))));
  for (const char* form : {"package", "k.whl", "k.tar", "k.tgz", "k.tar.bz2", "no_ending", "pkg-k.tar.zst",
                           "k.conda", "k.cubin.gz"})
    EXPECT_EQ(figures_in({form}), expected) << form;
  EXPECT_EQ(load_linked({"k.conda"}).modules.at(0).place.input,
            "k.conda(pkg-k.tar.zst)(package/lib/libk.a)(k.o)");
  EXPECT_THAT(kernfit("report -", "k.whl").out, HasSubstr("weigh_all"));
}

TEST_F(Archives, MembersKeepTheirOrderOnAnyNumberOfThreads) {
  compile("-cubin", "k.cubin");
  Words names;
  for (int i = 0; i < 40; ++i) fs::copy("k.cubin", names.emplace_back(formatted("{}.cubin", 40 - i)));
  zip("k.zip", joined(names, " "));
  tool("cmake -E tar czf k.tgz " + joined(names, " "));
  for (const unsigned threads : {1U, 7U, 0U}) {
    set_thread_limit(threads);
    for (const char* archive : {"k.zip", "k.tgz"}) {
      const Program program = load_linked({archive});
      ASSERT_EQ(program.modules.size(), names.size());
      for (size_t i = 0; i < names.size(); ++i)
        EXPECT_EQ(program.modules[i].place.input, formatted("{}({})", archive, names[i]));
    }
  }
}

TEST_F(Archives, ADamagedMemberIsNamedAndTheRestIsReported) {
  compile("-cubin", "good.cubin");
  write_file("cut.cubin", read_file("good.cubin").substr(0, 100));
  fs::copy("good.cubin", "spoilt.cubin");
  zip("k.zip", "cut.cubin spoilt.cubin good.cubin");
  damage("k.zip", "spoilt.cubin", 400);
  EXPECT_THAT(load_inputs({"k.zip"}, {}).errors,
              ElementsAre(StartsWith("k.zip(cut.cubin): "),
                          StartsWith("k.zip(spoilt.cubin): it cannot be unpacked")));
  expect_ran("report k.zip -j 1", 2, {"weigh_all"}, "k.zip(spoilt.cubin)");
}

TEST_F(Archives, AnUnrelatedMemberIsNotInflatedAsFarAsItsDamage) {
  compile("-cubin", "k.cubin");
  write_file("table.csv", numbers(20000));
  zip("k.zip", "table.csv k.cubin");
  damage("k.zip", "table.csv", 30000);
  expect_ran("report k.zip", 0, {"weigh_all"});
}

TEST_F(Archives, ACutArchiveIsAnErrorEvenInAFolder) {
  compile("-cubin", "k.cubin");
  write_file("table.csv", numbers(100000));
  zip("k.zip", "k.cubin table.csv");
  tool("cmake -E tar czf k.tgz k.cubin table.csv");
  fs::create_directory("downloads");
  for (const std::string name : {"k.zip", "k.tgz"})
    write_file("downloads/" + name, read_file(name).substr(0, 200000));
  EXPECT_THAT(
      load_inputs({"downloads"}, {}).errors,
      ElementsAre(StartsWith("downloads/k.tgz: the archive is damaged or cut short at or after table.csv"),
                  StartsWith("downloads/k.zip: the archive is damaged or cut short")));
  expect_ran("report downloads", 2, {"weigh_all"}, "downloads/k.zip");
}

TEST_F(Archives, AWrongGzipChecksumIsAnError) {
  compile("-cubin", "k.cubin");
  tool("tar -b 1024 -czf k.tgz k.cubin");  // The padding puts the checksum far behind the tar's end.
  std::string bytes = read_file("k.tgz");
  bytes[bytes.size() - 8] ^= 1;
  write_file("k.tgz", bytes);
  expect_ran("report k.tgz", 2, {}, "k.tgz: the archive is damaged or cut short: gzip: incorrect data check");
}

TEST_F(Archives, GzipStreamsInARowAreOneFile) {
  compile("-cubin", "k.cubin");
  write_file("a", read_file("k.cubin").substr(0, 1000));
  write_file("b", read_file("k.cubin").substr(1000));
  tool("gzip a b");
  write_file("k.gz", read_file("a.gz") + read_file("b.gz"));
  EXPECT_EQ(figures_in({"k.gz"}), figures_in({"k.cubin"}));
}

TEST_F(Archives, NestingStopsAtEightLevels) {
  compile("-cubin", "0");
  for (int level = 1; level <= 9; ++level) zip(std::to_string(level), std::to_string(level - 1));
  EXPECT_EQ(figures_in({"8"}), figures_in({"0"}));
  expect_ran("report 9", 2, {}, "9(8)(7)(6)(5)(4)(3)(2)(1): archives are nested more than 8 deep");
}

TEST_F(Archives, AMemberOverTheSizeLimitIsNamed) {
  compile("-cubin", "k.cubin");
  fs::copy("k.cubin", "huge.cubin");
  fs::resize_file("huge.cubin", uint64_t{5} << 30);  // A hole, which takes no room.
  tool("tar --sparse -cf k.tar huge.cubin k.cubin");
  expect_ran("report k.tar", 2, {"weigh_all"}, "k.tar(huge.cubin): it unpacks to more than 4");
}

TEST_F(Archives, OneWithoutCudaSaysSo) {
  write_file("a.py", "print(1)");
  zip("a.whl", "a.py");
  expect_ran("report a.whl", 2, {}, "a.whl: no CUDA code found");
}

}  // namespace
}  // namespace kernfit

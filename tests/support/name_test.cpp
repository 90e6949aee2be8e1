#include <gtest/gtest.h>

#include "support/distinct_names.h"
#include "support/pattern.h"

namespace kernfit {
namespace {

TEST(Name, SplitsIntoItsParts) {
  const Name name("_ZN5quill11fold_scoresILi128EdEEvPT0_PKS1_i");
  EXPECT_EQ(name.qualified(), "quill::fold_scores<128, double>");
  EXPECT_EQ(name.bare(), "fold_scores");
  EXPECT_EQ(Name("_ZNK3VecltERKS_").qualified(), "Vec::operator<");
  EXPECT_EQ(Name("_ZNK3VecclEi").bare(), "operator()");
  EXPECT_EQ(Name("_ZZNK3Box4scanEvENKUliE_clEi").qualified(), "Box::scan() const::'lambda'(int)::operator()");
  EXPECT_EQ(Name("_Z4eachI1RIXgtLi7ELi0EEE3BoxEvv").qualified().substr(0, 5), "each<");
  EXPECT_EQ(Name("_Z4eachI1RIXgtLi7ELi0EEE3BoxEvv").bare(), "each");
  EXPECT_EQ(Name("plain_c").bare(), "plain_c");
}

TEST(Name, HidesWhatTheCompilerAdds) {
  EXPECT_EQ(Name("__nv_static_25__2e6a4a6e_7_anon_cu__Z1fv__Z4statPi").demangled(), "stat(int*)");
  EXPECT_EQ(Name("_ZN34_INTERNAL_2e6a4a6e_7_anon_cu__Z1fv4sdevEPi").demangled(), "sdev(int*)");
  EXPECT_EQ(Name("_Z3midPfi$7").demangled(), "mid(float*, int)");
  EXPECT_EQ(Name("_ZN36_GLOBAL__N__2e6a4a6e_7_anon_cu__Z1fv6hiddenEPi").stable(),
            Name("_ZN37_GLOBAL__N__00000000_8_other_cu__Z1fv6hiddenEPi").stable());
}

TEST(Name, StaysTheSameAcrossVersionsOfCubAndThrust) {
  const Name older("_ZN3cub17CUB_200802_SM_8604scanIN6thrust23THRUST_200802_SM_860_NS4plusEEEvv");
  const Name newer("_ZN3cub21CUB_300001_SM_860_9004scanIN6thrust27THRUST_300001_SM_860_900_NS4plusEEEvv");
  EXPECT_EQ(older.stable(), newer.stable());
  EXPECT_EQ(newer.stable().bare(), "scan");
  EXPECT_NE(Name("_Z12CUB_TEST_onev").stable(), Name("_Z12CUB_TEST_twov").stable());
}

TEST(Name, LosesItsScopesBeforeItsArguments) {
  EXPECT_EQ(Name("_ZN3lib3runIN3lib6detail4TileILi128ELi64EEEEEvv").brief(24), "run<Tile<128, 64>>");
}

TEST(Name, IsCutBetweenWordsInAHeading) {
  const std::string word(40, 'w');
  EXPECT_EQ(Name("_Z3runI4TileI40" + word + "40" + word + "EfEvv").brief(), "run<Tile<...>, float>");
  EXPECT_EQ(Name("_Z3runIf40" + word + "40" + word + "Evv").brief(), "run<float, " + word + ", ...>");
  EXPECT_EQ(Name("_Z80" + word + word + "IfEvv").brief(), word + word + "<...>");
  EXPECT_EQ(Name(word + word).brief(20).size(), 20U);
}

TEST(Name, ShowsInATableWhatSetsItApart) {
  const auto instance = [](const std::string& key, char flag) {
    return Name("_Z4sortI10LongPolicy10LongPolicy" + key + "8LongTypeLb" + flag + "E8Iterator8IteratorEvv");
  };
  using Labels = std::vector<std::string>;
  EXPECT_EQ(
      distinct_names({instance("d", '0'), instance("d", '1'), instance("i", '0'), instance("d", '0')}, 32),
      (Labels{"sort<...double...false...>", "sort<...double...true...>", "sort<...int...>",
              "sort<...double...false...>"}));
  EXPECT_EQ(distinct_names({Name("_Z4fillPf"), Name("_Z4fillPd"), Name("_Z4copyPd"), Name()}),
            (Labels{"fill(float*)", "fill(double*)", "copy", ""}));
  const std::string word(80, 'w');
  EXPECT_EQ(distinct_headings({Name("_Z4fillPf"), Name("_Z4fillPd"), Name(word)}),
            (Labels{"fill(float*)", "fill(double*)", word}));
}

TEST(Name, MayBeVeryLongOrDeep) {
  std::string wide = "_ZN2ns4stepI";
  for (int i = 0; i < 5000; ++i) wide += "N3lib3BoxILi12345EfEE";
  EXPECT_TRUE(Name(wide + "EEvv").qualified().starts_with("ns::step<lib::Box<12345, float>, lib::Box<"));
  const Name deep("_Z4step" + std::string(20'000, 'P') + "f");
  EXPECT_EQ(deep.demangled(), "step(float" + std::string(20'000, '*') + ")");
}

// Expression templates do this: each level names the one below it twice.
TEST(Name, LeavesOutArgumentsThatDoubleAtEachLevel) {
  constexpr std::string_view ids = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string types = "4PairIiiE";
  for (const char below : ids.substr(1)) types += std::string("S0_IS") + below + "_S" + below + "_E";
  const Name name("_Z4stepI" + types + "Evv");
  EXPECT_EQ(name.bare(), "step");
  EXPECT_EQ(name.demangled(), "void step<...>()");
}

TEST(Pattern, MatchesWholeNamesAndGlobs) {
  const Name name("_ZN5quill11fold_scoresILi128EdEEvPT0_PKS1_i");
  for (const char* text :
       {"fold_scores", "quill::fold_scores", "quill::fold_scores<128,double>", "fold_scores<128, double>",
        "fold_*", "*double*", "_ZN5quill11fold_scoresILi128EdEEvPT0_PKS1_i"}) {
    EXPECT_TRUE(Pattern(text).matches(name)) << text;
  }
  for (const char* text : {"fold", "scores", "other::fold_scores", "fold_scores<64, double>"})
    EXPECT_FALSE(Pattern(text).matches(name)) << text;
}

}  // namespace
}  // namespace kernfit

#include "analyze/library_names.h"

#include <gtest/gtest.h>

#include "support/format.h"

namespace kernfit {
namespace {

// As in CUDA 12.9: cub::CUB_200802_SM_860::Sort<cub::...::Policy900, FLAG, KEY>
Name older(int flag, std::string_view key) {
  return Name(formatted("_ZN3cub17CUB_200802_SM_8604SortINS0_9Policy900ELb{}E{}EEvv", flag, key));
}

// As in 13.0, where it has moved, takes an enumeration for the flag, and has one more argument.
Name newer(int flag, std::string_view key, int version = 300001) {
  return Name(formatted("_ZN3cub17CUB_{}_SM_8606detail4SortINS0_10Policy1000ELNS0_5OrderE{}E{}NS0_4NullEEEvv",
                        version, flag, key));
}

TEST(LibraryNames, EachInstanceFindsItsOwn) {
  const std::unordered_map<Name, Name> expected{{older(0, "i"), newer(0, "i")},
                                                {older(1, "i"), newer(1, "i")},
                                                {older(0, "l"), newer(0, "l")},
                                                {older(0, "f"), newer(0, "f")},
                                                {older(0, "4Mine"), newer(0, "4Mine")}};
  std::vector<Name> gone{older(0, "d")};
  std::vector<Name> come{newer(0, "5Other")};
  for (const auto& [was, now] : expected) {
    gone.push_back(was);
    come.push_back(now);
  }
  EXPECT_EQ(across_library_versions(gone, come), expected);
}

TEST(LibraryNames, NothingIsGuessed) {
  EXPECT_TRUE(across_library_versions({older(0, "i")}, {newer(0, "l", 200802)}).empty());
  EXPECT_TRUE(across_library_versions({older(0, "b")}, {newer(0, "i"), newer(0, "l")}).empty());
}

}  // namespace
}  // namespace kernfit

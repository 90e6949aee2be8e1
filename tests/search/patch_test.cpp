#include "search/patch.h"

#include <random>

#include "harness/workshop.h"
#include "support/format.h"

namespace kernfit {
namespace {

using Patches = Workshop;

// Lines repeat, end in either way, and the last may have no end at all.
TEST_F(Patches, TurnAnyTextIntoAnyOther) {
  std::mt19937 random(1);
  const auto line = [&] { return formatted("line {}{}", random() % 6, random() % 3 == 0 ? "\r\n" : "\n"); };
  FileTexts texts;
  for (int i = 0; i < 200; ++i) {
    std::string before = line();
    std::string after = line();
    for (size_t lines = random() % 40; lines > 0; --lines) {
      const std::string common = line();
      before += common;
      after += random() % 8 != 0 ? common : (random() % 2 == 0 ? "" : line() + line());
    }
    if (random() % 4 == 0) before += "end";
    if (random() % 4 == 0) after += "end";
    const fs::path path = fs::current_path() / formatted("a{}{}.cu", i % 2 == 0 ? "" : " ", i);
    write_file(path, before);
    if (after != before) texts[fs::canonical(path)] = after;
  }
  write_file("all.patch", make_patch(texts).text);
  tool("patch -p1 -i all.patch");
  for (const auto& [path, text] : texts) EXPECT_EQ(read_file(path), text) << path;
}

}  // namespace
}  // namespace kernfit

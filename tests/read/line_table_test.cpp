#include "read/line_table.h"

#include <regex>

#include "harness/workshop.h"
#include "read/instruction.h"
#include "support/text.h"

namespace kernfit {
namespace {

class AgainstNvdisasm : public Workshop, public testing::WithParamInterface<int> {
 protected:
  // Links two units that both inline, and returns the cubin.
  static std::string link_units() {
    tool(formatted(
        "nvcc -arch=sm_{} -lineinfo -rdc=true -dlink -cubin -DHELPER=__forceinline__ -o linked.cubin "
        "@tests/cases/explain/causes.cu @examples/frame_grows.cu",
        GetParam()));
    return read_file("linked.cubin");
  }

  static std::string text_of(const LineChain& chain) {
    std::string text;
    for (const SourceLine& place : chain) append(text, "{}:{} ", place.file, place.line);
    return text;
  }
};

TEST_P(AgainstNvdisasm, LinesChainsAndBranchesAgreeAfterALink) {
  const std::string image = link_units();
  const CubinFile file(image);
  const LineTable table(file, ".debug_line");
  const std::regex section_line(R"(^\.section\s+([^,]+),.*)");
  const std::regex place_line(R"x(^//## File "([^"]+)", line (\d+).*)x");
  const std::regex instruction_line(R"(^/\*([0-9a-f]+)\*/\s+(.*))");
  const std::regex plain_branch(R"(^BRA(\.U)? `.*)");
  const Section* section = nullptr;
  std::string expected;
  bool chain_is_open = false;
  int compared = 0;
  std::vector<Name> inlined;
  std::map<std::string, uint64_t> labels;
  std::vector<std::string> new_labels;
  std::vector<std::pair<std::string, uint64_t>> branches;
  const std::string listing = tool("nvdisasm -c -gi linked.cubin");
  for (const std::string_view raw : split(listing, '\n')) {
    const std::string line(trimmed(raw));
    std::smatch match;
    if (std::regex_match(line, match, section_line)) {
      section = file.find(match.str(1));
      expected.clear();
    } else if (line.starts_with(".L_") && line.ends_with(':')) {
      new_labels.push_back(line.substr(0, line.size() - 1));
    } else if (std::regex_match(line, match, place_line)) {
      if (!std::exchange(chain_is_open, true)) expected.clear();
      append(expected, "{}:{} ", match.str(1), match.str(2));
    } else if (std::regex_match(line, match, instruction_line)) {
      chain_is_open = false;
      const auto offset = static_cast<uint64_t>(*to_integer(match.str(1), 16));
      const std::string text = match.str(2);
      for (const std::string& label : std::exchange(new_labels, {})) labels[label] = offset;
      const LineChain chain =
          table.chain_at({static_cast<uint32_t>(section - file.sections().data()), offset});
      ASSERT_EQ(text_of(chain), expected) << section->name << line;
      if (chain.size() > 1) add_once(inlined, chain[0].inlined);
      compared += chain.empty() ? 0 : 1;

      const Instruction instruction(file.data(*section), offset);
      const bool is_branch =
          instruction.opcode() == Instruction::branch || instruction.opcode() == Instruction::branch_uniform;
      ASSERT_EQ(is_branch, contains(text, "BRA")) << line;
      ASSERT_EQ(instruction.always_branches(), std::regex_match(text, plain_branch)) << line;
      ASSERT_EQ(instruction.opcode() == Instruction::exit, contains(text, "EXIT")) << line;
      ASSERT_EQ(instruction.opcode() == Instruction::return_to_caller, contains(text, "RET.")) << line;
      const size_t label = text.find(".L_");
      if (is_branch)
        branches.emplace_back(text.substr(label, text.find(')', label) - label),
                              instruction.target(GetParam()));
    }
  }
  EXPECT_GT(compared, 1000);
  EXPECT_THAT(inlined, testing::UnorderedElementsAre(Name("_Z4pickif"), Name("_Z9west_fluxPKfPKi")));
  EXPECT_GT(branches.size(), 10U);
  for (const auto& [label, target] : branches) EXPECT_EQ(labels.at(label), target) << label;
}

INSTANTIATE_TEST_SUITE_P(LineTables, AgainstNvdisasm, testing::Values(75, 90, 120));

}  // namespace
}  // namespace kernfit

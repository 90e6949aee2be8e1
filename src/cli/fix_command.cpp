#include "analyze/policy.h"
#include "cli/rule_options.h"
#include "cli/variant_command.h"
#include "render/fix_view.h"
#include "search/fix.h"

namespace kernfit {
namespace {

constexpr size_t default_fixes = 3;

class FixCommand : public VariantCommand {
  void declare(Options& options) override {
    declare_shared(options);
    options.describe("--top", "Fixes that change the build; 3 by default");
    options.describe("--all", "List every fix, and all that was tried");
    options.value("--pick", "N", "The fix whose patch -o FILE.patch saves; by default the first that has one",
                  [&](const std::string& number) { pick_ = parse_count(number); });
    options.value(
        "--time", "SECONDS", "For the search, before its best is confirmed; 120 by default",
        [&](const std::string& text) { question_.budget = std::chrono::seconds(parse_count(text)); });
    declare_rules(options, rule_files_);
    options.examples({"kernfit fix -p build --kernel render --gpu h100 --block 1024",
                      "kernfit fix a.cu b.cu --nvcc-flags=\"-rdc=true -arch=sm_86\" -o link.patch"},
                     "Without a launch, it fixes a device link that fails on a register cap.\n"
                     "Exit codes: 0 fixed or nothing to fix, 1 no fix exists, 2 bad call or "
                     "input, 3 cannot tell");
  }

  int run() override {
    if (arguments.launch_given && arguments.scope.kernels.empty())
      fail("give --kernel, to say which kernel the launch is for");
    if (patch_path().empty() && pick_ != 0) fail("--pick needs -o FILE.patch");
    question_.scope = arguments.scope;
    question_.launch = launch();
    question_.most_fixes = arguments.rows_given ? arguments.most_rows : default_fixes;
    question_.rules = adopt_rules(rule_files_, arguments);
    arguments.scope = question_.scope;  // The launch is for --gpu, whichever GPUs the rules name.
    Workbench& bench = open_workbench();
    follow_signatures(question_.rules.recorded, bench.baseline().program);
    const Repair repair = find_fixes(bench, question_);
    if (!arguments.launch_given && !repair.is_needed())
      fail("the build links, so fix needs the launch that fails: give --kernel and --block");
    print_result(arguments, fix_records(repair, arguments.format == Format::csv),
                 [&] { return fix_document(repair, question_.most_fixes == SIZE_MAX); });
    const bool saved = save_patch(repair.fixes.empty() ? Recipe() : picked(repair.fixes).recipe);
    if (!repair.fixes.empty()) return saved ? exit_done : exit_error;
    if (repair.is_needed()) return repair.unfinished.empty() ? exit_failure_found : exit_cannot_tell;
    return !repair.verdicts.empty() && repair.verdicts.front().outcome == Outcome::ok ? exit_done
                                                                                      : exit_cannot_tell;
  }

  const Fix& picked(const std::vector<Fix>& fixes) const {
    if (pick_ > fixes.size()) fail("--pick: there is no fix {}", pick_);
    if (pick_ != 0) return fixes[pick_ - 1];
    const auto first = std::ranges::find_if(fixes, [](const Fix& fix) { return !fix.recipe.patch.empty(); });
    return first != fixes.end() ? *first : fixes.front();
  }

  FixOptions question_;
  RuleFiles rule_files_;
  size_t pick_ = 0;
};

}  // namespace

std::unique_ptr<Command> fix_command() { return std::make_unique<FixCommand>(); }

}  // namespace kernfit

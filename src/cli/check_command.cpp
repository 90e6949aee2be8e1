#include "analyze/broken_links.h"
#include "analyze/check.h"
#include "analyze/policy.h"
#include "cli/inspection.h"
#include "cli/io.h"
#include "cli/rule_options.h"
#include "render/check_view.h"
#include "render/sarif.h"
#include "support/error.h"

namespace kernfit {
namespace {

class CheckCommand : public Command {
  void declare(Options& options) override {
    arguments.offers_sarif = true;
    declare_inputs(options, arguments);
    declare_launch(options, arguments);
    declare_rules(options, rule_files_);
    options.examples(
        {"kernfit check app --kernel render --gpu rtx3080 --block 1024",
         "kernfit check a.o b.o --block 16,16 --shared 64K --opt-in",
         "kernfit check app --config kernfit.toml", "kernfit check app --launches launches.json --gpu a100",
         "kernfit check ~/.triton/cache"},
        "Exit codes: 0 all launch, 1 a launch fails, 2 bad call or input, 3 cannot tell");
  }

  int run() override {
    // --block asks about one launch, whatever the project's rules say.
    if (arguments.launch_given) rule_files_.search = false;
    if (arguments.launch_given && !rule_files_.launches.empty()) fail("give either --block or --launches");
    Rules rules = adopt_rules(rule_files_, arguments);
    const Program* program = load_program(arguments);
    if (program == nullptr) return exit_error;
    if (arguments.scope.kernels.empty() && program->errors.empty()) require_rule_matches(rules, {program});
    follow_signatures(rules.recorded, *program);
    static auto& check = *new Check;  // Freeing it would only cost time.
    check = check_program(*program, arguments.scope,
                          {arguments.launch, arguments.launch_given, arguments.shared_given}, rules);
    if (!arguments.launch_given && check.verdicts.empty() && rules.path.empty() && rules.launch_files.empty())
      fail(
          "check needs the launch: give --block, such as --block 256, or --launches, or write a "
          "kernfit.toml");
    judge_shared_links(*program, check);
    show(check);
    if (!program->errors.empty()) return exit_error;
    const Outcome outcome = overall_outcome(check);
    if (outcome == Outcome::unknown) return exit_cannot_tell;
    return outcome == Outcome::ok ? exit_done : exit_failure_found;
  }

  void show(Check& check) const {
    if (arguments.format != Format::sarif)
      return print_result(arguments, check_records(check),
                          [&] { return check_document(check, arguments.most_rows); });
    const std::span troubled(check.verdicts.begin(),
                             std::ranges::find(check.verdicts, Outcome::ok, &Verdict::outcome));
    std::vector<const Row*> rows;
    for (const Verdict& verdict : troubled) rows.push_back(&verdict.row);
    Inspection inspection(arguments, rows);
    for (Verdict& verdict : troubled) verdict.source = inspection.source(verdict.row);
    write_result(arguments, [&](const Sink& sink) { write_sarif(check, KERNFIT_VERSION, sink); });
  }

  RuleFiles rule_files_;
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace kernfit

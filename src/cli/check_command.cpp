#include "analyze/check.h"
#include "cli/io.h"
#include "render/check_view.h"
#include "support/error.h"

namespace kernfit {
namespace {

class CheckCommand : public Command {
  void declare(Options& options) override {
    declare_inputs(options, arguments);
    declare_launch(options, arguments);
    options.examples(
        {"kernfit check app --kernel render --gpu rtx3080 --block 1024",
         "kernfit check a.o b.o --block 16,16 --shared 64K --opt-in", "kernfit check ~/.triton/cache"},
        "Exit codes: 0 all launch, 1 a launch fails, 2 bad call or input, 3 cannot tell");
  }

  int run() override {
    const Program* program = load_program(arguments);
    if (program == nullptr) return exit_error;
    const Check check =
        check_given_or_recorded(*program, arguments.scope, arguments.launch, arguments.launch_given);
    if (!arguments.launch_given && check.verdicts.empty())
      fail("check needs the launch: give --block, such as --block 256");
    print_result(arguments, check_records(check), [&] { return check_document(check, arguments.most_rows); });
    if (!program->errors.empty()) return exit_error;
    const Outcome outcome = overall_outcome(check);
    if (outcome == Outcome::unknown) return exit_cannot_tell;
    return outcome == Outcome::ok ? exit_done : exit_failure_found;
  }
};

}  // namespace

std::unique_ptr<Command> check_command() { return std::make_unique<CheckCommand>(); }

}  // namespace kernfit

#include "analyze/check.h"
#include "cli/io.h"
#include "render/check_view.h"
#include "support/error.h"

namespace kernfit {

ExitCode run_check(const Arguments& arguments) {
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

}  // namespace kernfit

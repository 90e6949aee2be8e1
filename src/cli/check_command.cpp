#include "analyze/check.h"
#include "cli/io.h"
#include "render/check_view.h"
#include "support/error.h"

namespace kernfit {

ExitCode run_check(const Arguments& arguments) {
  if (!arguments.launch_given) fail("check needs the launch: give --block, such as --block 256");
  const Program* program = load_program(arguments);
  if (program == nullptr) return exit_error;
  const Check check = check_launches(*program, arguments.scope,
                                     [&](const Function&) { return std::vector{arguments.launch}; });
  print_result(arguments, check_records(check), [&] { return check_document(check, arguments.most_rows); });
  if (!program->errors.empty()) return exit_error;
  const Outcome outcome = overall_outcome(check);
  if (outcome == Outcome::unknown) return exit_cannot_tell;
  return outcome == Outcome::ok ? exit_done : exit_failure_found;
}

}  // namespace kernfit

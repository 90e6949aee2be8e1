#include "cli/io.h"
#include "render/report_view.h"

namespace kernfit {

ExitCode run_report(const Arguments& arguments) {
  const Program* program = load_program(arguments);
  if (program == nullptr) return exit_error;
  const Report report = make_report(*program, arguments.scope, arguments.report);
  print_result(arguments, report_records(report),
               [&] { return report_document(report, arguments.most_rows); });
  return program->errors.empty() ? exit_done : exit_error;
}

}  // namespace kernfit

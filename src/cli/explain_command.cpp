#include "analyze/explain.h"
#include "analyze/occupancy_curves.h"
#include "cli/io.h"
#include "cli/side_build.h"
#include "load/cubin_evidence.h"
#include "render/explain_page.h"
#include "render/explain_view.h"
#include "support/error.h"

namespace kernfit {
namespace {

constexpr size_t peaks_shown = 3;

// The figures stay those of the user's flags: a build with lines stands in only where it has the same.
Explanation explain_with_lines(Row row, SideBuild& with_lines, Evidence& evidence) {
  const Program* program = evidence.detail(*row.function).first_line ? nullptr : with_lines.get();
  const Function* twin = program != nullptr ? twin_in(*program, *row.function) : nullptr;
  const bool differs = twin != nullptr && !same_figures(*row.function, *twin);
  const Figure plain_stack = row.function->stack;
  if (twin != nullptr && !differs) row.function = twin;
  Explanation explanation = explain(row, evidence);
  if (differs)
    explanation.notes.emplace_back(
        "-lineinfo changes this kernel's figures, so it is used only if your flags have it.");
  if (row.function->stack != plain_stack)
    explanation.notes.push_back(
        formatted("`kernfit report` gives this stack as {}+ bytes: only line information tells what a "
                  "pointer can call.",
                  plain_stack.value));
  return explanation;
}

void add_peaks(Explanation& explanation, CubinEvidence& evidence) {
  try {
    explanation.peaks = evidence.register_peaks(*explanation.register_path.back(), peaks_shown);
  } catch (const Error& error) {
    explanation.notes.push_back(formatted(
        "Live registers take the nvdisasm of the toolkit that built this code ({}).", error.what()));
  }
}

class ExplainCommand : public Command {
  void declare(Options& options) override {
    declare_inputs(options, arguments);
    options.flag("--no-live-registers", "Do not run nvdisasm, which finds the lines where registers peak",
                 [&] { live_registers_ = false; });
    options.examples(
        {"kernfit explain app --kernel render", "kernfit explain render.cu --kernel render --gpu h100"});
  }

  int run() override {
    arguments.sources.keywords = &keywords_;
    const Program* program = load_program(arguments, {.keep_image = true});
    if (program == nullptr) return exit_error;
    const Selection selection = select(*program, arguments.scope);
    SideBuild with_lines(arguments, "-lineinfo", program->errors);
    SideBuild with_names(arguments, "-G", program->errors);
    CubinEvidence evidence([&] { return with_names.get(); }, &keywords_);
    std::vector<Explanation> explanations;
    for (const Row& row : selection.rows) {
      if (!row.function->is_kernel()) continue;
      explanations.push_back(explain_with_lines(row, with_lines, evidence));
      if (live_registers_ &&
          explanations.size() <= (arguments.rows_given ? arguments.most_rows : default_rows))
        add_peaks(explanations.back(), evidence);
    }
    for (const MissingCode& missing : selection.missing)
      print_error(
          formatted("{} has no machine code for {}", missing.kernel->name.brief(), missing.gpu->title()));
    if (explanations.empty())
      fail("there is no kernel with machine code to explain; `kernfit report` lists what the input holds");
    print_result(
        arguments, explain_records(explanations),
        [&] { return explain_document(explanations, arguments.most_rows); },
        [&](Page& page) {
          explain_page(page, explanations, arguments.most_rows, occupancy_curves(), read_source);
        });
    return program->errors.empty() ? exit_done : exit_error;
  }

  bool live_registers_ = true;
  Keywords keywords_;
};

}  // namespace

std::unique_ptr<Command> explain_command() { return std::make_unique<ExplainCommand>(); }

}  // namespace kernfit

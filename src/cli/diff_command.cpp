#include "analyze/diff.h"
#include "analyze/link.h"
#include "cli/io.h"
#include "render/diff_view.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

class DiffCommand : public Command {
  void declare(Options& options) override {
    declare_inputs(options, arguments);
    options.value("--against", "PATTERN", "Compare the kernel of --kernel with this one of the same build",
                  [&](const std::string& pattern) { against_.emplace(pattern); });
  }

  int run() override {
    if (against_) {
      const Pattern first = arguments.scope.kernels.at(0);
      arguments.scope.kernels.push_back(*against_);
      const Program* program = load_program(arguments, {.hash_code = true});
      if (program == nullptr) return exit_error;
      return show(diff_kernels(*program, arguments.scope.gpus, first, *against_));
    }
    if (arguments.inputs.size() != 2) fail("diff takes two inputs, the old and the new");
    static auto& builds = *new std::array<Program, 2>;
    parallel_for(2, [&](size_t i) {
      builds[i] = load_with_sources({arguments.inputs[i]}, arguments.sources, load_options(arguments, {}));
      if (!builds[i].errors.empty()) fail("{}", joined(builds[i].errors, "\n"));
      link(builds[i]);
    });
    Diff diff = diff_builds(builds[0], builds[1], arguments.scope, {});
    diff.before = arguments.inputs[0];
    diff.after = arguments.inputs[1];
    return show(diff);
  }

  int show(const Diff& diff) const {
    print_result(arguments, diff_records(diff), [&] { return diff_document(diff, arguments.most_rows); });
    return diff.fails() ? exit_failure_found : exit_done;
  }

  std::optional<Pattern> against_;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace kernfit

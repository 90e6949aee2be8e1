#include "analyze/causes.h"
#include "analyze/diff.h"
#include "analyze/link.h"
#include "analyze/occupancy_curves.h"
#include "analyze/policy.h"
#include "cli/inspection.h"
#include "cli/io.h"
#include "cli/rule_options.h"
#include "render/diff_page.h"
#include "render/diff_view.h"
#include "render/sarif.h"
#include "support/parallel.h"
#include "toolkit/project.h"

namespace kernfit {
namespace {

using Sides = std::array<Arguments, 2>;

// The old input and the new, each as a call of its own. A project is always the new.
Sides sides_of(const Arguments& arguments) {
  require_inputs(arguments);
  const bool has_project = !arguments.sources.project.empty();
  const auto& inputs = arguments.inputs;
  if (has_project ? inputs.empty() || !std::all_of(inputs.begin() + 1, inputs.end(), is_source_file)
                  : inputs.size() != 2) {
    fail(
        "diff takes the old input and then the new, or the old and -p. A folder or an archive holds a build "
        "of several files");
  }
  if (std::ranges::count(arguments.inputs, "-") == 2) fail("only one of the two can be standard input");
  Sides sides{arguments, arguments};
  sides[0].inputs.resize(1);
  sides[0].sources.project.clear();
  sides[0].sources.targets.clear();
  sides[1].inputs.erase(sides[1].inputs.begin());
  // Flags are for the side that is compiled.
  const auto is_compiled = [](const Arguments& side) {
    return !side.sources.project.empty() || is_compiled_input(side.inputs.front(), side.sources);
  };
  if (is_compiled(sides[0]) != is_compiled(sides[1])) sides[is_compiled(sides[0]) ? 1 : 0].sources = {};
  return sides;
}

// With part of a build unread, its kernels would pass for removed or added, so any error ends the diff.
Program load_side(const Arguments& side) {
  const bool piped = std::ranges::any_of(side.inputs, is_piped);
  const LoadOptions options = load_options(side, {.keep_image = piped});
  Program program = load_with_sources(side.inputs, side.sources, options);
  if (!program.errors.empty()) fail("{}", joined(program.errors, "\n"));
  if (!program.has_cuda() && options.kernels.empty())
    fail("{}: no CUDA code found", side.inputs.empty() ? side.sources.project : side.inputs.front());
  link(program);
  return program;
}

// A report that was saved for some GPUs is compared on those.
std::vector<const Gpu*> gpus_saved_for(const std::array<Program, 2>& builds) {
  std::vector<const Gpu*> gpus;
  for (const Program& build : builds) {
    for (const Module& module : build.modules) {
      const Gpu* gpu = module.saved_for.known() ? gpu_for(module.saved_for) : nullptr;
      if (gpu != nullptr && std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
    }
  }
  return gpus;
}

class DiffCommand : public Command {
  void declare(Options& options) override {
    arguments.offers_sarif = true;
    declare_inputs(options, arguments);
    options.value("--against", "PATTERN", "Compare the kernel of --kernel with this one of the same build",
                  [&](const std::string& pattern) { against_.emplace(pattern); });
    declare_rules(options, rule_files_);
    options.value("--fail-on", "LIST", "What fails, such as default,registers,incomparable or none",
                  [&](const std::string& list) {
                    for (const std::string_view word : split(list, ',')) fail_on_.emplace_back(trimmed(word));
                    Gate::parse(fail_on_);
                  });
    options.examples(
        {"kernfit diff baseline.json build/app", "kernfit diff old.so new.so --format markdown",
         "kernfit diff app --kernel by_hand --against by_helper"},
        "Exit codes: 0 nothing regressed, 1 a kernel regressed, 2 bad call or input, 3 cannot compare");
  }

  int run() override { return against_ ? compare_kernels() : compare_builds(); }

  int compare_kernels() {
    if (arguments.scope.kernels.size() != 1) fail("--against needs one --kernel to compare with");
    const Pattern first = arguments.scope.kernels.front();
    arguments.scope.kernels.push_back(*against_);
    const Program* program = load_program(arguments, {.hash_code = true});
    if (program == nullptr) return exit_error;
    show(diff_kernels(*program, arguments.scope.gpus, first, *against_));
    return program->errors.empty() ? exit_done : exit_error;
  }

  int compare_builds() {
    Rules rules = adopt_rules(rule_files_, arguments);
    if (!fail_on_.empty()) rules.gate = Gate::parse(fail_on_);
    Sides sides = sides_of(arguments);
    // These last until the process ends, as freeing them would only cost time.
    static auto& builds = *new std::array<Program, 2>;
    static auto& diff = *new Diff;
    parallel_for(2, [&](size_t i) { builds[i] = load_side(sides[i]); });
    for (const Pattern& pattern : arguments.scope.kernels) {
      if (unmatched_pattern(builds[0], {pattern}) == nullptr ||
          unmatched_pattern(builds[1], {pattern}) == nullptr)
        continue;
      // The names that were skipped are needed after all, to suggest one.
      sides[1].scope.kernels.clear();
      if (std::ranges::none_of(sides[1].inputs, is_piped)) builds[1] = load_side(sides[1]);
      require_matches(builds[1], {pattern});
    }
    if (arguments.scope.kernels.empty()) require_rule_matches(rules, {builds.data(), &builds[1]});
    if (arguments.scope.gpus.empty()) arguments.scope.gpus = gpus_saved_for(builds);
    follow_signatures(rules.recorded, builds[1]);
    diff = diff_builds(builds[0], builds[1], arguments.scope, rules);
    diff.before = arguments.inputs.front();
    diff.after = sides[1].inputs.empty() ? arguments.sources.project : sides[1].inputs.front();
    add_lines(diff, sides);
    show(diff);
    if (diff.fails()) return exit_failure_found;
    return rules.gate.needs_comparison && diff.has_doubt() ? exit_cannot_tell : exit_done;
  }

  // Line information places a kernel, and tells more of the cause.
  void add_lines(Diff& diff, const Sides& sides) const {
    std::vector<KernelDiff*> kernels;
    std::array<std::vector<const Row*>, 2> rows;
    for (KernelDiff& kernel : diff.kernels) {
      const bool wanted = kernel.fails || !kernel.causes.empty() ||
                          (arguments.format == Format::sarif && has_sarif_result(kernel));
      if (kernel.after.function == nullptr || !wanted) continue;
      kernels.push_back(&kernel);
      rows[0].push_back(&kernel.before);
      rows[1].push_back(&kernel.after);
    }
    Inspection before(sides[0], rows[0]);
    Inspection after(sides[1], rows[1]);
    for (KernelDiff* kernel : kernels) {
      kernel->source = after.source(kernel->after);
      if (!kernel->on_both_sides()) continue;
      const Explanation* was = before.explanation(kernel->before);
      const Explanation* now = after.explanation(kernel->after);
      if (was != nullptr || now != nullptr) kernel->causes = find_causes(*kernel, was, now);
    }
  }

  void show(const Diff& diff) const {
    if (arguments.format == Format::sarif)
      return write_result(arguments, [&](const Sink& sink) { write_sarif(diff, KERNFIT_VERSION, sink); });
    print_result(
        arguments, diff_records(diff), [&] { return diff_document(diff, arguments.most_rows); },
        [&](Page& page) { diff_page(page, diff, arguments.most_rows, occupancy_curves()); });
  }

  std::optional<Pattern> against_;
  RuleFiles rule_files_;
  std::vector<std::string> fail_on_;
};

}  // namespace

std::unique_ptr<Command> diff_command() { return std::make_unique<DiffCommand>(); }

}  // namespace kernfit

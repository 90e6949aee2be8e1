#include "cli/variant_command.h"

#include <utility>

#include "render/recipe_view.h"

namespace kernfit {

void VariantCommand::declare_sources(Options& options) {
  declare_inputs(options, arguments);
  options.describe("input", "CUDA sources; with -p, the only ones to compile");
}

void VariantCommand::declare_shared(Options& options) {
  declare_sources(options);
  declare_launch(options, arguments);
  options.value("--timeout", "SECONDS",
                "Give up on a variant when one compiler step takes longer; 600 by default",
                [&](const std::string& seconds) {
                  bench_options_.time_limit = std::chrono::seconds(parse_count(seconds));
                });
}

Workbench& VariantCommand::open_workbench(bool only_named) {
  require_inputs(arguments);
  if (!arguments.launch_given && arguments.launch != Launch()) fail("a launch needs --block");
  SourceOptions sources = arguments.sources;
  sources.progress = progress_line("Compiling device code", "files");
  bench_options_.progress = progress_line("Compiling", "variants");
  bench_options_.gpus = load_options(arguments, {}).gpus;
  if (only_named) bench_options_.only_for = arguments.scope.kernels;
  Workbench& bench = bench_.emplace(arguments.inputs, sources, bench_options_);
  require_matches(bench.baseline().program, arguments.scope.kernels);
  return bench;
}

std::optional<Launch> VariantCommand::launch() const {
  return arguments.launch_given ? std::optional(arguments.launch) : std::nullopt;
}

const std::string& VariantCommand::patch_path() {
  if (arguments.output.ends_with(".patch") || arguments.output.ends_with(".diff"))
    patch_path_ = std::exchange(arguments.output, "");
  return patch_path_;
}

bool VariantCommand::save_patch(const Recipe& recipe) {
  if (patch_path().empty()) return true;
  if (recipe.patch.empty()) {
    print_error(formatted("{} was not written: there is no change to the source to save", patch_path_));
    return false;
  }
  write_file(patch_path_, patch_file(recipe));
  return true;
}

}  // namespace kernfit

#include <llvm/ADT/ScopeExit.h>
#include <llvm/ADT/StringExtras.h>

#include "cli/station_options.h"
#include "cli/variant_command.h"
#include "render/tune_page.h"
#include "render/tune_view.h"
#include "toolkit/shell_words.h"
#include "tune/tune.h"

namespace kernfit {
namespace {

constexpr size_t bar_width = 20;

BlockPromise parse_promise(const std::string& text) {
  const size_t equals = text.rfind('=');
  BlockPromise promise;
  if (equals != std::string::npos) promise.kernels.emplace(text.substr(0, equals));
  const std::string size = text.substr(equals + 1);
  if (size != "seen") promise.threads = static_cast<int>(parse_count(size));
  if (promise.threads > max_block_threads) fail("no block has more than {} threads", max_block_threads);
  return promise;
}

double parse_tolerance(const std::string& text) {
  double tolerance = 0;
  if (!llvm::to_float(text, tolerance) || !(tolerance >= 0 && tolerance < 1))
    fail("'{}' is not a relative difference below 1, such as 1e-6", text);
  return tolerance;
}

void draw_progress(std::string_view activity, size_t done, size_t total, double best) {
  const size_t filled = bar_width * done / std::max<size_t>(total, 1);
  std::string line = formatted("\r\033[K[{}{}] {}", std::string(filled, '#'),
                               std::string(bar_width - filled, ' '), activity);
  if (best != 0) append(line, ", {} of {} builds; best so far {:.2f}x", done, total, best);
  write_standard_error(line);
}

class TuneCommand : public VariantCommand {
  void declare(Options& options) override {
    declare_sources(options);
    options.value(
        "--max-block", "[KERNEL=]N",
        "Promise that no block is larger than N threads, or with 'seen' than in this run; repeatable",
        [&](const std::string& text) { options_.promises.push_back(parse_promise(text)); });
    options.value("--tolerance", "RELATIVE",
                  "Accept floating-point output that differs by this much, such as 1e-6",
                  [&](const std::string& text) { options_.tolerance = parse_tolerance(text); });
    options.value(
        "--time", "SECONDS", "For the search, before its best is confirmed; 300 by default",
        [&](const std::string& text) { options_.budget = std::chrono::seconds(parse_count(text)); });
    options.value(
        "--verify", "COMMAND",
        "Allow reruns for kernels that cannot be replayed. It exits 0 after a good run; {output} is a "
        "file with what that printed",
        [&](const std::string& command) { options_.reruns.verify = split_words(command); });
    options.value("--link-flags", "FLAGS", "For reruns, the objects and libraries that the sources lack",
                  [&](const std::string& flags) { options_.reruns.link_flags = split_words(flags); });
    declare_station(options, station_);
    options.examples(
        {"kernfit tune -p build -o tuned.patch -- build/app 100",
         "kernfit tune k.cu --nvcc-flags=-arch=sm_90 --max-block 256 --tolerance 1e-6 -- ./app"},
        "Ctrl-C ends the search, and its best so far is still confirmed. --top N lists variants");
  }

  int run() override {
    require_program(arguments, {arguments.output});
    require_inputs(arguments);
    if (options_.reruns.verify.empty() && !options_.reruns.link_flags.empty())
      fail("--link-flags needs --verify");
    patch_path();
    const Tuning tuning = search();
    print_result(
        arguments, tune_records(tuning),
        [&] { return tune_document(tuning, arguments.rows_given ? arguments.most_rows : 0); },
        [&](Page& page) { tune_page(page, tuning, arguments.most_rows); });
    save_patch(tuning.result ? tuning.result->recipe : Recipe());
    return exit_done;
  }

  Tuning search() {
    options_.inputs = arguments.inputs;
    options_.sources = arguments.sources;
    options_.sources.progress = progress_line("Compiling device code", "files");
    options_.program = arguments.program;
    options_.kernels = arguments.scope.kernels;
    if (options_.sources.progress) options_.progress = draw_progress;
    const auto clear_line = llvm::make_scope_exit([&] {
      if (options_.sources.progress) write_standard_error("\r\033[K");
    });
    Station station(station_);
    return tune(station, options_);
  }

  StationOptions station_;
  TuneOptions options_;
};

}  // namespace

std::unique_ptr<Command> tune_command() { return std::make_unique<TuneCommand>(); }

}  // namespace kernfit

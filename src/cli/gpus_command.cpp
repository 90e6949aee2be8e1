#include "cli/io.h"
#include "render/gpu_view.h"

namespace kernfit {
namespace {

class GpusCommand : public Command {
  void declare(Options& options) override {
    declare_output(options, arguments);
    options.examples({"kernfit gpus", "kernfit gpus --gpu rtx3080 --format json"});
  }

  int run() override {
    std::vector<const Gpu*> gpus = arguments.scope.gpus;
    if (gpus.empty()) {
      for (const Gpu& gpu : known_capabilities()) gpus.push_back(&gpu);
      for (const Gpu& gpu : known_cards()) gpus.push_back(&gpu);
    }
    print_result(arguments, gpu_records(gpus), [&] { return gpu_document(gpus); });
    return exit_done;
  }
};

}  // namespace

std::unique_ptr<Command> gpus_command() { return std::make_unique<GpusCommand>(); }

}  // namespace kernfit

#include "cli/io.h"
#include "render/gpu_view.h"

namespace kernfit {

ExitCode run_gpus(const Arguments& arguments) {
  std::vector<const Gpu*> gpus = arguments.scope.gpus;
  if (gpus.empty()) {
    for (const Gpu& gpu : known_capabilities()) gpus.push_back(&gpu);
    for (const Gpu& gpu : known_cards()) gpus.push_back(&gpu);
  }
  print_result(arguments, gpu_records(gpus), [&] { return gpu_document(gpus); });
  return exit_done;
}

}  // namespace kernfit

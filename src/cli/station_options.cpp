#include "cli/station_options.h"

#include <llvm/Support/FileSystem.h>

namespace kernfit {

void declare_station(Options& options, StationOptions& station) {
  options.value("--launcher", "COMMAND", "Start all work on the GPU through this, such as \"srun -G1\"",
                [&](const std::string& command) { station.launcher = command; });
  options.value("--work-dir", "FOLDER", "For temporary files; the launcher's machine must share it",
                [&](const std::string& folder) { station.work_folder = folder; });
}

void require_program(const Arguments& arguments, const std::vector<std::string>& outputs) {
  if (arguments.program.empty())
    fail("give the program after --, such as `kernfit {} ... -- ./app 100`", arguments.command);
  if (!arguments.scope.gpus.empty())
    fail("--gpu does not apply: the program chooses its GPU, and CUDA_VISIBLE_DEVICES narrows its choice");
  for (const std::string& output : outputs) {
    if (output.empty() || output == "-") continue;
    std::error_code error;
    const fs::path path = fs::absolute(output);
    if (fs::is_directory(path, error) ||
        !llvm::sys::fs::can_write((fs::exists(path, error) ? path : path.parent_path()).string()))
      fail("{}: cannot write there", output);
    for (const std::string& word : arguments.program) {
      if (fs::equivalent(word, path, error)) fail("{}: that would overwrite a file of the program", output);
    }
  }
}

}  // namespace kernfit

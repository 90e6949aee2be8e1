#pragma once

#include "cli/io.h"
#include "model/recipe.h"
#include "search/workbench.h"

namespace kernfit {

// What the commands that compile variants have in common.
class VariantCommand : public Command {
 protected:
  // The sources and the output.
  void declare_sources(Options& options);
  // Those, the launch and --timeout.
  void declare_shared(Options& options);
  // Builds the unchanged sources. With `only_named`, it leaves out the units that cannot affect --kernel.
  Workbench& open_workbench(bool only_named = false);
  std::optional<Launch> launch() const;

  // With -o FILE.patch, the result goes to standard output and the patch to that file.
  const std::string& patch_path();
  // False, with a message, if one was asked for and the recipe has none.
  bool save_patch(const Recipe& recipe);

 private:
  WorkbenchOptions bench_options_;
  std::optional<Workbench> bench_;
  std::string patch_path_;
};

}  // namespace kernfit

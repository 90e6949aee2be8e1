#include "cli/rule_options.h"

#include "support/files.h"

namespace kernfit {

void declare_rules(Options& options, RuleFiles& files) {
  options.value("--config", "FILE", "The project's rules; by default the nearest kernfit.toml",
                [&](const std::string& path) { files.config = path; });
  options.flag("--no-config", "Do not look for a kernfit.toml", [&] { files.search = false; });
  options.value("--launches", "FILE", "The launches that `kernfit run --save` wrote; repeatable",
                [&](const std::string& path) { files.launches.push_back(path); });
}

Rules adopt_rules(const RuleFiles& files, Arguments& arguments) {
  Rules rules = load_rules(files);
  std::vector<std::string> read = rules.launch_files;
  read.push_back(rules.path);
  for (const std::string& path : read) {
    if (std::error_code error; fs::equivalent(path, arguments.output, error))
      fail("{}: -o would overwrite this input", path);
  }
  if (arguments.scope.gpus.empty()) arguments.scope.gpus = rules.gpus;
  return rules;
}

}  // namespace kernfit

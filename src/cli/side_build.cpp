#include "cli/side_build.h"

#include "analyze/link.h"
#include "cli/io.h"

namespace kernfit {

const Program* SideBuild::get() {
  if (program_) return &*program_;
  SourceOptions sources = arguments_.sources;
  const auto is_source = [](const std::string& input) { return input.ends_with(".cu"); };
  if (sources.project.empty() && sources.nvcc_flags.empty() &&
      std::ranges::none_of(arguments_.inputs, is_source))
    return nullptr;
  sources.nvcc_flags += ' ' + flag_;
  if (flag_ == "-G") {
    sources.without_lto = true;
    sources.keywords = nullptr;  // Its macros differ.
  }
  std::vector<std::string> inputs = arguments_.inputs;
  std::erase_if(inputs, is_piped);
  program_ = load_with_sources(inputs, sources, load_options(arguments_, {.keep_image = true}));
  link(*program_);
  const auto is_new = [&](const std::string& error) { return std::ranges::count(reported_, error) == 0; };
  if (const auto error = std::ranges::find_if(program_->errors, is_new); error != program_->errors.end())
    print_error(formatted("warning: the side build with {} fails, so less is explained: {}", flag_, *error));
  return &*program_;
}

}  // namespace kernfit

#include "cli/arguments.h"

#include <limits>

#include "support/parallel.h"

namespace kernfit {
namespace {

constexpr size_t all_rows = std::numeric_limits<size_t>::max();

void choose_format(Arguments& arguments, Format format) {
  arguments.format = format;
  arguments.format_given = true;
  if (format == Format::html && !arguments.rows_given) arguments.most_rows = all_rows;
}

std::vector<std::string> gpu_names() {
  std::vector<std::string> names;
  for (const Gpu& gpu : known_cards()) names.push_back(lowercase(replaced(gpu.name, " ", "")));
  for (const Gpu& gpu : known_capabilities()) names.push_back(gpu.name);
  return names;
}

void declare_sources(Options& options, SourceOptions& sources) {
  options.value("-p,--project", "PATH",
                "Compile a build folder's compile_commands.json, or a verbose log's nvcc commands",
                [&](const std::string& path) {
                  if (!sources.project.empty()) fail("give only one project");
                  sources.project = path;
                });
  options.value("--target", "NAME", "With -p, compile only this target; several are linked together",
                [&](const std::string& name) { sources.targets.push_back(name); });
  options.value("--nvcc-flags", "FLAGS", "Flags for sources, such as --nvcc-flags=\"-arch=sm_86 -rdc=true\"",
                [&](const std::string& flags) { sources.nvcc_flags += flags + ' '; });
  options.flag("--add-arch", "Also build sources for each --gpu that their flags leave out",
               sources.add_arch);
}

}  // namespace

void declare_output(Options& options, Arguments& arguments) {
  options.value("--gpu", "NAME", "A card or an architecture, such as h100 or sm_86; repeatable",
                [&](const std::string& name) {
                  const Gpu* gpu = &find_gpu(name);
                  if (std::ranges::count(arguments.scope.gpus, gpu) == 0) arguments.scope.gpus.push_back(gpu);
                });
  options.suggest(gpu_names());
  Choices<Format> formats{{"table", Format::table},
                          {"json", Format::json},
                          {"csv", Format::csv},
                          {"markdown", Format::markdown},
                          {"html", Format::html}};
  if (arguments.offers_sarif) formats.emplace_back("sarif", Format::sarif);
  options.choice<Format>("--format", "Output", formats,
                         [&](Format format) { choose_format(arguments, format); });
  // Options are taken in the order of their declaration, so --format has had its say.
  options.value("-o,--output", "FILE", "Write the result to this file, in the format that its ending implies",
                [&, formats](const std::string& path) {
                  arguments.output = path;
                  for (const auto& [name, format] : formats) {
                    const std::string ending = format == Format::markdown ? ".md" : '.' + name;
                    if (!arguments.format_given && lowercase(path).ends_with(ending))
                      choose_format(arguments, format);
                  }
                });
}

void declare_rows(Options& options, Arguments& arguments) {
  options.value("-k,--kernel", "PATTERN", "A mangled, qualified or bare name, or a glob; repeatable",
                [&](const std::string& pattern) { arguments.scope.kernels.emplace_back(pattern); });
  const auto show_rows = [&](size_t rows) {
    arguments.most_rows = rows;
    arguments.rows_given = true;
  };
  options.value("--top", "N", "Rows in a table; 20 by default",
                [=](const std::string& rows) { show_rows(parse_count(rows)); });
  options.flag("--all", "Show every row in a table", [=] { show_rows(all_rows); });
  declare_output(options, arguments);
}

void declare_inputs(Options& options, Arguments& arguments) {
  options.positional(
      "input", "Binaries, archives, folders, logs, saved reports, .cu or .ptx files; - is standard input",
      arguments.inputs);
  declare_sources(options, arguments.sources);
  options.value("-j,--jobs", "N", "Threads to use; by default one for each core",
                [](const std::string& jobs) { set_thread_limit(parse_count(jobs)); });
  declare_rows(options, arguments);
}

void declare_launch(Options& options, Arguments& arguments) {
  Launch& launch = arguments.launch;
  options.value("--block", "X[,Y[,Z]]", "Threads in a block", [&](const std::string& shape) {
    launch.block = Dim3::parse(shape);
    arguments.launch_given = true;
  });
  options.value("--grid", "X[,Y[,Z]]", "Blocks in the grid",
                [&](const std::string& shape) { launch.grid = Dim3::parse(shape); });
  options.value("--cluster", "X[,Y[,Z]]", "Blocks in a cluster",
                [&](const std::string& shape) { launch.cluster = Dim3::parse(shape); });
  options.value("--shared", "BYTES", "Dynamic shared memory, such as 4096 or 64K",
                [&](const std::string& size) {
                  launch.dynamic_shared = parse_size(size);
                  arguments.shared_given = true;
                });
  options.flag("--opt-in", "The program raises the kernel's limit on dynamic shared memory", launch.opt_in);
  options.flag("--cooperative", "The launch is cooperative", launch.cooperative);
  options.flag("--non-portable-cluster", "The program allows clusters of more than 8 blocks",
               launch.non_portable_cluster);
}

void require_inputs(const Arguments& arguments) {
  const SourceOptions& sources = arguments.sources;
  if (!sources.targets.empty() && sources.project.empty()) fail("--target requires --project");
  if (arguments.inputs.empty() && sources.project.empty())
    fail("an input is required: give a binary, a log or a source file, or a project with -p");
  if (sources.add_arch && arguments.scope.gpus.empty()) fail("--add-arch needs --gpu to say which");
}

}  // namespace kernfit

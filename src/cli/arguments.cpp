#include "cli/arguments.h"

#include <CLI/CLI.hpp>

#include <limits>
#include <map>

#include "support/error.h"
#include "support/files.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

// An option that takes one value each time it is given.
CLI::Option* add_value(CLI::App& command, const std::string& name, const std::string& value_name,
                       const std::string& help, const std::function<void(const std::string&)>& take) {
  const auto take_each = [=](const CLI::results_t& values) {
    for (const std::string& value : values) at_place([&] { return name; }, [&] { take(value); });
    return true;
  };
  return command.add_option(name, take_each, help)->type_name(value_name)->take_all();
}

template <class T, class Take>
void add_choice(CLI::App& command, const std::string& name, const std::string& help,
                const Choices<T>& choices, Take take) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  add_value(command, name, "NAME", formatted("{}: {}", help, joined(names, ", ")),
            [=](const std::string& value) {
              const auto found = std::ranges::find(names, value);
              if (found == names.end()) fail("'{}' is not one of {}", value, joined(names, ", "));
              take(choices[static_cast<size_t>(found - names.begin())].second);
            });
}

unsigned parse_count(const std::string& text) {
  const int64_t count = to_integer(text).value_or(0);
  if (count < 1 || count > std::numeric_limits<int>::max()) fail("'{}' is not a positive number", text);
  return static_cast<unsigned>(count);
}

void add_output(CLI::App& command, Arguments& arguments) {
  add_value(command, "--gpu", "NAME", "A card or an architecture, such as h100 or sm_86; repeatable",
            [&](const std::string& name) {
              const Gpu* gpu = &find_gpu(name);
              if (std::ranges::count(arguments.scope.gpus, gpu) == 0) arguments.scope.gpus.push_back(gpu);
            });
  add_choice<Format>(command, "--format", "Output",
                     {{"table", Format::table},
                      {"json", Format::json},
                      {"csv", Format::csv},
                      {"markdown", Format::markdown}},
                     [&](Format format) { arguments.format = format; });
  add_value(command, "-o,--output", "FILE", "Write the result to this file",
            [&](const std::string& path) { arguments.output = path; });
}

void add_sources(CLI::App& command, SourceOptions& sources) {
  add_value(command, "-p,--project", "PATH",
            "Compile a build folder's compile_commands.json, or a verbose log's nvcc commands",
            [&](const std::string& path) {
              if (!sources.project.empty()) fail("give only one project");
              sources.project = path;
            });
  add_value(command, "--target", "NAME", "With -p, compile only this target; several are linked together",
            [&](const std::string& name) { sources.targets.push_back(name); })
      ->needs("--project");
  add_value(command, "--nvcc-flags", "FLAGS",
            "Flags for sources, such as --nvcc-flags=\"-arch=sm_86 -rdc=true\"",
            [&](const std::string& flags) { sources.nvcc_flags += flags + ' '; });
  command.add_flag("--add-arch", sources.add_arch,
                   "Also build sources for each --gpu that their flags leave out");
}

void add_inputs(CLI::App& command, Arguments& arguments) {
  command.add_option("input", arguments.inputs,
                     "Binaries, archives, folders, logs, .cu or .ptx files; - is standard input");
  add_sources(command, arguments.sources);
  command.callback([&] {
    if (arguments.inputs.empty() && arguments.sources.project.empty())
      fail("an input is required: give a binary, a log or a source file, or a project with -p");
    if (arguments.sources.add_arch && arguments.scope.gpus.empty())
      fail("--add-arch needs --gpu to say which");
  });
  add_value(command, "-k,--kernel", "PATTERN", "A mangled, qualified or bare name, or a glob; repeatable",
            [&](const std::string& pattern) { arguments.scope.kernels.emplace_back(pattern); });
  add_value(command, "-j,--jobs", "N", "Threads to use; by default one for each core",
            [](const std::string& jobs) { set_thread_limit(parse_count(jobs)); });
  add_value(command, "--top", "N", "Rows in a table; 20 by default",
            [&](const std::string& rows) { arguments.most_rows = parse_count(rows); });
  command.add_flag_callback(
      "--all", [&] { arguments.most_rows = std::numeric_limits<size_t>::max(); },
      "Show every row in a table");
  add_output(command, arguments);
}

void add_report(CLI::App& command, Arguments& arguments) {
  add_inputs(command, arguments);
  ReportOptions& options = arguments.report;
  add_choice<SortKey>(command, "--sort", "Order",
                      {{"worst", SortKey::worst},
                       {"name", SortKey::name},
                       {"registers", SortKey::registers},
                       {"stack", SortKey::stack},
                       {"spills", SortKey::spills},
                       {"shared", SortKey::shared},
                       {"occupancy", SortKey::occupancy},
                       {"code", SortKey::code}},
                      [&](SortKey key) { options.sort = key; });
  add_choice<Trouble>(command, "--only", "Keep the rows with this; repeatable",
                      {{"spills", Trouble::spills},
                       {"stack", Trouble::stack},
                       {"unbounded", Trouble::unbounded},
                       {"limited", Trouble::limited},
                       {"not-final", Trouble::not_final}},
                      [&](Trouble trouble) { options.only.push_back(trouble); });
  add_value(command, "--min-registers", "N", "Keep the rows with at least this many",
            [&](const std::string& count) { options.min_registers = parse_count(count); });
  command.footer(
      "Examples:\n  kernfit app\n  kernfit report libfoo.so --gpu h100 --only spills\n  kernfit report app "
      "--format json -o report.json");
}

void add_check(CLI::App& command, Arguments& arguments) {
  add_inputs(command, arguments);
  Launch& launch = arguments.launch;
  add_value(command, "--block", "X[,Y[,Z]]", "Threads in a block; a Triton cache needs none",
            [&](const std::string& shape) {
              launch.block = Dim3::parse(shape);
              arguments.launch_given = true;
            });
  add_value(command, "--grid", "X[,Y[,Z]]", "Blocks in the grid",
            [&](const std::string& shape) { launch.grid = Dim3::parse(shape); });
  add_value(command, "--cluster", "X[,Y[,Z]]", "Blocks in a cluster",
            [&](const std::string& shape) { launch.cluster = Dim3::parse(shape); });
  add_value(command, "--shared", "BYTES", "Dynamic shared memory, such as 4096 or 64K",
            [&](const std::string& size) { launch.dynamic_shared = parse_size(size); });
  command.add_flag("--opt-in", launch.opt_in,
                   "The program raises the kernel's limit on dynamic shared memory");
  command.add_flag("--cooperative", launch.cooperative, "The launch is cooperative");
  command.add_flag("--non-portable-cluster", launch.non_portable_cluster,
                   "The program allows clusters of more than 8 blocks");
  command.footer(
      "Examples:\n  kernfit check app --kernel render --gpu rtx3080 --block 1024\n  kernfit check a.o b.o "
      "--block 16,16 --shared 64K --opt-in\n\n"
      "Exit codes: 0 all launch, 1 a launch fails, 2 bad call or input, 3 cannot tell");
}

void add_explain(CLI::App& command, Arguments& arguments) {
  add_inputs(command, arguments);
  command.add_flag_callback(
      "--no-live-registers", [&] { arguments.live_registers = false; },
      "Do not run nvdisasm, which finds the lines where registers peak");
  command.footer(
      "Examples:\n  kernfit explain app --kernel render\n  kernfit explain render.cu --kernel render --gpu "
      "h100");
}

struct Command {
  const char* name;
  const char* question;
  void (*add_options)(CLI::App&, Arguments&);
  ExitCode (*run)(const Arguments&);
};

constexpr auto commands = std::to_array<Command>({
    {"report", "What does each kernel need, and which should worry me? (the default)", add_report,
     run_report},
    {"check", "Will it launch on this GPU? If not, why?", add_check, run_check},
    {"explain", "Where do its registers and stack bytes come from?", add_explain, run_explain},
    {"gpus", "Which GPUs and limits are known?", add_output, run_gpus},
});

// `kernfit INPUT...` is short for `kernfit report INPUT...`.
void supply_default_command(std::vector<std::string>& words) {
  if (words.empty())
    fail("give a binary to report on, such as `kernfit app`. `kernfit --help` lists the commands");
  const std::string& first = words.front();
  std::vector<std::string> names;
  names.reserve(commands.size());
  names.reserve(commands.size());
  for (const Command& command : commands) names.emplace_back(command.name);
  if (std::ranges::count(names, first) != 0 || first == "-h" || first == "--help" || first == "--version")
    return;
  std::error_code error;
  if (first.size() > 2 && !fs::exists(first, error) && !near_matches(first, names).empty()) {
    fail("'{}' is neither a command nor a file.{}", first, suggestion(first, names));
  }
  words.insert(words.begin(), "report");
}

}  // namespace

std::optional<Arguments> parse_arguments(std::vector<std::string> words) {
  supply_default_command(words);
  Arguments arguments;
  CLI::App app("Says what CUDA kernels need, and whether they will launch. No GPU is needed.", "kernfit");
  app.set_version_flag("--version", "kernfit " KERNFIT_VERSION);
  app.require_subcommand(1);
  for (const Command& command : commands) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.question);
    if (words.front() != command.name) continue;
    command.add_options(subcommand, arguments);
    arguments.command = command.run;
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    fail("{}. Add --help for the options", error.what());
  }
  // A saved report is compared with later ones, so its order must not depend on its figures.
  const CLI::Option* sort = app.get_subcommands().front()->get_option_no_throw("--sort");
  if (arguments.format == Format::json && sort != nullptr && sort->empty())
    arguments.report.sort = SortKey::name;
  return arguments;
}

}  // namespace kernfit

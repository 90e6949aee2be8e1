#include "load/sources.h"

#include <algorithm>
#include <map>

#include "load/device_link.h"
#include "load/fatbins.h"
#include "load/ptx.h"
#include "read/log.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/project.h"
#include "toolkit/shell_words.h"
#include "toolkit/steps.h"

namespace kernfit {
namespace {

// A pipe is left alone, as it can be read only once.
bool holds_ptx(const std::string& input) {
  constexpr size_t longest_header = 64 << 10;
  if (std::error_code error; !fs::is_regular_file(input, error)) return false;
  try {
    return is_ptx(MappedFile(input).bytes().substr(0, longest_header));
  } catch (const Error&) {
    return false;  // Loading it reports the error.
  }
}

NvccCommand command_for(const Words& files, const std::string& flags) {
  Words words = split_words(flags);
  words.insert(words.begin(), "nvcc");
  std::ranges::copy(files, std::back_inserter(words));
  return parse_nvcc_command(words, fs::current_path());
}

Project project_of(const SourceOptions& sources) {
  if (sources.project.empty()) return {};
  Project project = read_project(sources.project);
  keep_targets(project, sources.targets);
  if (sources.nvcc_flags.empty()) return project;
  const Unit extra = command_for({}, sources.nvcc_flags).settings;
  for (Unit& unit : project.units) {
    std::ranges::copy(extra.flags, std::back_inserter(unit.flags));
    if (!extra.arch_flags.empty()) unit.arch_flags = extra.arch_flags;
    unit.relocatable |= extra.relocatable;
  }
  return project;
}

// Before 12.6 a cubin does not mark its spills, but ptxas prints them.
void adopt_printed_spills(Program& program, const PtxasLogs& logs) {
  for (Module& module : program.modules) {
    const auto log = logs.find(module.arch.name());
    if (module.origin != Origin::machine_code || log == logs.end()) continue;
    LogReader reader;
    reader.feed(log->second);
    if (const std::optional<Program> printed = reader.finish(module.place)) adopt_spills(module, *printed);
  }
}

std::vector<CompiledUnit> compile_units(Toolkit& toolkit, const std::vector<Unit>& units,
                                        const SourceOptions& sources, const LoadOptions& options) {
  std::map<fs::path, int> builds;
  for (const Unit& unit : units) ++builds[unit.path()];
  std::vector<CompiledUnit> compiled(units.size());
  std::mutex mutex;
  size_t done = 0;
  const auto report = [&](size_t more) {
    const std::scoped_lock lock(mutex);
    if (sources.progress && !units.empty()) sources.progress(done += more, units.size());
  };
  report(0);
  parallel_for(units.size(), [&](size_t i) {
    const Unit& unit = units[i];
    CompiledUnit& result = compiled[i];
    result.unit = &unit;
    result.label = display_path(unit.path());
    if (builds.at(unit.path()) > 1 && !unit.target.empty()) append(result.label, " ({})", unit.target);
    result.program = or_error(result.label, [&] {
      PtxasLogs logs;
      result.fatbin = toolkit.compile(unit, &logs);
      Program program = load_fatbins({result.fatbin, {result.label, result.label}},
                                     {{"its device code", SectionRole::fatbins, result.fatbin}}, options);
      adopt_printed_spills(program, logs);
      return program;
    });
    if (!result.program.errors.empty()) result.fatbin.clear();
    report(1);
  });
  return compiled;
}

bool has_unlinked_code(const Program& program) {
  return std::ranges::count(program.modules, Linkage::relocatable, &Module::linkage) != 0;
}

// Without `run_nvlink`, relocatable units are left for the analysis to link.
Program load_units(Toolkit& toolkit, std::vector<Unit> units, const SourceOptions& sources,
                   LoadOptions options, bool run_nvlink) {
  // One message for a missing toolkit, rather than one for each file.
  if (!units.empty()) require_tool(units.front().nvcc, units.front().folder);
  for (Unit& unit : units) unit.build_for(options.gpus, sources.add_arch);
  options.kernels.clear();  // Planning the links takes every function.
  std::vector<CompiledUnit> compiled = compile_units(toolkit, units, sources, options);
  std::vector<const CompiledUnit*> relocatable;
  for (const CompiledUnit& unit : compiled) {
    if (run_nvlink && unit.unit->relocatable) relocatable.push_back(&unit);
  }
  const std::vector<DeviceLink> links =
      plan_links(relocatable, sources.project.empty() || !sources.targets.empty());
  Program program =
      load_each(links.size(), [&](size_t i) { return load_device_link(toolkit, links[i], options); });
  for (CompiledUnit& unit : compiled) {
    if (!run_nvlink || !unit.unit->relocatable || unit.fatbin.empty())
      program.absorb(std::move(unit.program));
  }
  return program;
}

}  // namespace

Program load_with_sources(const std::vector<std::string>& inputs, const SourceOptions& sources,
                          const LoadOptions& options) {
  Words ptx_files;
  Words others;
  for (const std::string& input : inputs) (holds_ptx(input) ? ptx_files : others).push_back(input);
  // nvcc's rules say which are sources: .cu files, and C++ files under "-x cu".
  Words candidates = others;
  std::erase_if(candidates, [](const std::string& input) {
    std::error_code error;
    return input.starts_with('-') || input.starts_with('@') || fs::is_directory(input, error);
  });
  NvccCommand named = command_for(candidates, sources.nvcc_flags);
  named.settings.target.clear();
  std::erase_if(others,
                [&](const std::string& input) { return std::ranges::count(named.sources, input) != 0; });
  const bool has_sources = !named.sources.empty() || !ptx_files.empty() || !sources.project.empty();
  if (!has_sources && (!sources.nvcc_flags.empty() || sources.add_arch))
    fail("--nvcc-flags and --add-arch need sources: give .cu or .ptx files, or -p");
  if (!named.sources.empty() && !named.makes_code)
    fail("--nvcc-flags: with these flags nvcc makes no machine code");
  Program program = load_inputs(others, options);
  if (!has_sources) return program;

  Project project = project_of(sources);
  if (!project.units.empty() && !named.sources.empty())
    fail("give either -p or .cu files. --target and --kernel narrow a project down");
  if (!named.sources.empty()) project.units = named.units();
  std::ranges::copy(project.errors, std::back_inserter(program.errors));
  Toolkit toolkit;
  // Objects among the inputs may be in the same link as the sources, and nvlink would not see them.
  const bool run_nvlink = named.sources.empty() || !has_unlinked_code(program);
  program.absorb(load_units(toolkit, std::move(project.units), sources, options, run_nvlink));
  program.absorb(load_each(ptx_files.size(), [&](size_t i) {
    return or_error(ptx_files[i],
                    [&] { return load_ptx_file(toolkit, ptx_files[i], named.settings, options); });
  }));
  return program;
}

}  // namespace kernfit

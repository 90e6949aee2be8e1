#include "load/sources.h"

#include <algorithm>

#include "load/blob.h"
#include "load/ptx.h"
#include "load/units.h"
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

// Takes the project's own files out of `inputs`.
Project project_of(const SourceOptions& sources, Words& inputs) {
  if (sources.project.empty()) return {};
  Project project = read_project(sources.project);
  keep_targets(project, sources.targets);
  keep_files(project, inputs);
  if (const auto stray = std::ranges::find_if(inputs, is_source_file); stray != inputs.end()) {
    fail("{}: no nvcc command of {} compiles it. For a header, name a file that includes it", *stray,
         sources.targets.empty() ? sources.project : listed(sources.targets));
  }
  if (sources.nvcc_flags.empty()) return project;
  const Unit extra = command_for({}, sources.nvcc_flags).settings;
  for (Unit& unit : project.units) {
    std::ranges::copy(extra.flags, std::back_inserter(unit.flags));
    if (!extra.arch_flags.empty()) unit.arch_flags = extra.arch_flags;
    unit.relocatable |= extra.relocatable;
    std::ranges::copy(extra.relocatable_flags, std::back_inserter(unit.relocatable_flags));
  }
  return project;
}

bool has_unlinked_code(const Program& program) {
  return std::ranges::count(program.modules, Linkage::relocatable, &Module::linkage) != 0;
}

// The CUDA files among the inputs, which it takes out of them.
NvccCommand take_named_sources(Words& inputs, const std::string& flags) {
  // nvcc's rules say which are sources: .cu files, and C++ files under "-x cu".
  Words candidates = inputs;
  std::erase_if(candidates, [](const std::string& input) {
    std::error_code error;
    return input.starts_with('-') || input.starts_with('@') || fs::is_directory(input, error);
  });
  NvccCommand named = command_for(candidates, flags);
  named.settings.target.clear();
  std::erase_if(inputs,
                [&](const std::string& input) { return std::ranges::count(named.sources, input) != 0; });
  if (!named.sources.empty() && !named.makes_code)
    fail("--nvcc-flags: with these flags nvcc makes no machine code");
  return named;
}

SourceBuild build_of(Project project, const NvccCommand& named, const SourceOptions& sources,
                     const LoadOptions& options) {
  SourceBuild build{.units = named.sources.empty() ? std::move(project.units) : named.units(),
                    .one_link = sources.project.empty() || !sources.targets.empty(),
                    .errors = std::move(project.errors)};
  // One message for a missing toolkit, rather than one for each file.
  if (!build.units.empty()) require_tool(build.units.front().nvcc, build.units.front().folder);
  for (Unit& unit : build.units) {
    if (sources.without_lto) unit.turn_lto_off();
    unit.build_for(options.gpus, sources.add_arch);
  }
  return build;
}

}  // namespace

void skip_other_architectures(std::span<Unit> units, const std::vector<Arch>& gpus) {
  const auto serves_all = [&](const Unit& unit) {
    const std::vector<Arch> built = unit.named_archs();
    return !unit.has_lto() && std::ranges::all_of(gpus, [&](Arch gpu) {
      return std::ranges::count(built, gpu.sm, &Arch::sm) != 0;
    });
  };
  const auto has_others = [&](const Unit& unit) {
    return std::ranges::any_of(unit.named_archs(),
                               [&](Arch arch) { return std::ranges::count(gpus, arch.sm, &Arch::sm) == 0; });
  };
  const bool links_agree =
      std::ranges::all_of(units, [&](const Unit& unit) { return !unit.relocatable || serves_all(unit); });
  for (Unit& unit : units) {
    if (!serves_all(unit) || !has_others(unit) || (unit.relocatable && !links_agree)) continue;
    unit.wanted_sms.clear();
    for (const Arch gpu : gpus) unit.wanted_sms.push_back(gpu.sm);
  }
}

SourceBuild source_build(Words inputs, const SourceOptions& sources, const LoadOptions& options) {
  Project project = project_of(sources, inputs);
  const NvccCommand named = take_named_sources(inputs, sources.nvcc_flags);
  if (!inputs.empty()) {
    fail(
        "{}: only sources can be compiled in other ways. Give .cu files with --nvcc-flags, or a project with "
        "-p",
        inputs.front());
  }
  return build_of(std::move(project), named, sources, options);
}

bool is_compiled_input(const std::string& input, const SourceOptions& sources) {
  Words inputs{input};
  return holds_ptx(input) || !take_named_sources(inputs, sources.nvcc_flags).sources.empty();
}

Program load_with_sources(const std::vector<std::string>& inputs, const SourceOptions& sources,
                          const LoadOptions& options) {
  Words ptx_files;
  Words others;
  for (const std::string& input : inputs) (holds_ptx(input) ? ptx_files : others).push_back(input);
  Project project = project_of(sources, others);
  const NvccCommand named = take_named_sources(others, sources.nvcc_flags);
  const bool has_sources = !named.sources.empty() || !ptx_files.empty() || !sources.project.empty();
  if (!has_sources && (!sources.nvcc_flags.empty() || sources.add_arch))
    fail("--nvcc-flags and --add-arch need sources: give .cu or .ptx files, or -p");
  Program program = load_inputs(others, options);
  if (!has_sources) return program;

  SourceBuild build = build_of(std::move(project), named, sources, options);
  if (!has_unlinked_code(program)) skip_other_architectures(build.units, options.gpus);
  std::ranges::copy(build.errors, std::back_inserter(program.errors));
  Toolkit toolkit;
  std::vector<CompiledUnit> compiled = compile_units(toolkit, build.units, sources, options);
  // Objects among the inputs may be in the same link as the sources, and nvlink would not see them.
  if (named.sources.empty() || !has_unlinked_code(program)) {
    std::vector<const CompiledUnit*> units;
    units.reserve(compiled.size());
    for (const CompiledUnit& unit : compiled) units.push_back(&unit);
    program.absorb(link_units(toolkit, units, build.one_link, options));
  } else {
    for (CompiledUnit& unit : compiled) program.absorb(std::move(unit.program));
  }
  program.absorb(load_each(ptx_files.size(), [&](size_t i) {
    return or_error(ptx_files[i],
                    [&] { return load_ptx_file(toolkit, ptx_files[i], named.settings, options); });
  }));
  return program;
}

}  // namespace kernfit

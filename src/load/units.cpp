#include "load/units.h"

#include <algorithm>

#include "load/device_link.h"
#include "load/fatbins.h"
#include "read/declarations.h"
#include "read/log.h"
#include "support/progress.h"

namespace kernfit {
namespace {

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

Program copy_of(const Program& original) {
  Program program;
  program.modules = original.modules;
  program.unread = original.unread;
  program.findings = original.findings;
  program.errors = original.errors;
  return program;
}

}  // namespace

CompiledUnit compile_unit(Toolkit& toolkit, const Unit& unit, const std::string& label,
                          const Overlay& overlay, LoadOptions options) {
  options.kernels.clear();  // Planning the links takes every function.
  CompiledUnit result{.unit = &unit, .label = label};
  result.program = or_error(label, [&] {
    Compiled compiled = toolkit.compile(unit, overlay);
    result.fatbin = std::move(compiled.fatbin);
    result.own_files = std::move(compiled.own_files);
    result.prototypes = std::move(compiled.prototypes);
    Program program = load_fatbins({result.fatbin, {label, label}},
                                   {{"its device code", SectionRole::fatbins, result.fatbin}}, options);
    adopt_printed_spills(program, compiled.logs);
    return program;
  });
  if (!result.program.errors.empty()) result.fatbin.clear();
  return result;
}

std::vector<CompiledUnit> compile_units(Toolkit& toolkit, const std::vector<Unit>& units,
                                        const SourceOptions& sources, const LoadOptions& options) {
  std::map<fs::path, int> builds;
  for (const Unit& unit : units) ++builds[unit.path()];
  std::vector<CompiledUnit> compiled(units.size());
  parallel_for_with_progress(units.size(), sources.progress, [&](size_t i) {
    const Unit& unit = units[i];
    std::string label = display_path(unit.path());
    if (builds.at(unit.path()) > 1 && !unit.target.empty()) append(label, " ({})", unit.target);
    compiled[i] = compile_unit(toolkit, unit, label, {}, options);
    if (sources.keywords != nullptr) read_declarations(compiled[i].prototypes, *sources.keywords);
  });
  return compiled;
}

Program link_units(Toolkit& toolkit, const std::vector<const CompiledUnit*>& units, bool one_link,
                   const LoadOptions& options) {
  std::vector<const CompiledUnit*> relocatable;
  for (const CompiledUnit* unit : units) {
    if (unit->unit->relocatable) relocatable.push_back(unit);
  }
  const std::vector<DeviceLink> links = plan_links(relocatable, one_link);
  Program program =
      load_each(links.size(), [&](size_t i) { return load_device_link(toolkit, links[i], options); });
  for (const CompiledUnit* unit : units) {
    if (!unit->unit->relocatable || unit->fatbin.empty()) program.absorb(copy_of(unit->program));
  }
  return program;
}

}  // namespace kernfit

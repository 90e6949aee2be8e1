#include "load/device_link.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "load/blob.h"
#include "support/text.h"

namespace kernfit {
namespace {

void doubt(Function& function, const std::string& reason) {
  function.finality = Finality::not_final;
  function.doubt = reason;
  for (Figure* figure : {&function.registers, &function.stack, &function.static_shared, &function.barriers})
    figure->weaken(Certainty::estimate);
}

Program compiled_code(const DeviceLink& link) {
  Program program;
  for (const CompiledUnit* unit : link.units) {
    std::ranges::copy(unit->program.modules, std::back_inserter(program.modules));
    std::ranges::copy(unit->program.unread, std::back_inserter(program.unread));
    std::ranges::copy(unit->program.findings, std::back_inserter(program.findings));
  }
  return program;
}

// Each architecture to link, and whether it has LTO-IR.
std::vector<std::pair<Arch, bool>> architectures_of(const Program& program) {
  std::map<Arch, bool> archs;
  for (const Module& module : program.modules) {
    if (module.origin == Origin::machine_code) archs.try_emplace(module.arch, false);
  }
  for (const UnreadCode& code : program.unread) {
    if (code.kind == CodeKind::lto_ir) archs[code.arch] = true;
  }
  return {archs.begin(), archs.end()};
}

Finding link_failure(const DeviceLink& link, Arch arch, std::string_view output) {
  Words lines;
  for (const std::string_view line : split(output, '\n')) {
    if (const size_t at = line.find(" : "); at != std::string_view::npos && !contains(line, "warning"))
      lines.emplace_back(line.substr(at + 3));
  }
  std::string reason = lines.empty() ? replaced(output, "\n", " ") : listed(lines, 2);
  for (size_t i = 0; i < link.units.size(); ++i)
    reason = replaced(reason, formatted("unit{}.fatbin", i + 1), link.units[i]->label);
  return {.code = "device_link_failed",
          .message = formatted("The device link of {} fails for {}: {}", link.name, arch.name(), reason),
          .next_step = contains(output, "Undefined reference") || contains(output, "Multiple definition")
                           ? "Give just the sources of one link, or name its targets with --target."
                           : ""};
}

// The analysis finds a missing callee or a broken register cap by itself, and can then say more.
bool analysis_explains(std::string_view failure) {
  return contains(failure, "Undefined reference") || contains(failure, "max regcount") ||
         contains(failure, "too much shared");
}

}  // namespace

void adopt_spills(Module& module, const Program& known) {
  std::unordered_map<Name, std::vector<const Function*>> by_name;
  for (const Module& other : known.modules) {
    if (other.origin == Origin::assembled_ptx || (other.origin != Origin::log && other.arch != module.arch))
      continue;
    for (const Function& function : other.functions) by_name[function.name].push_back(&function);
  }
  for (Function& function : module.functions) {
    if (function.spill_stores.is_exact() && function.spill_loads.is_exact()) continue;
    std::vector<const Function*> twins = by_name[function.name];
    // Each kernel of a whole-program build has its own copy of a callee.
    if (!function.within.empty())
      std::erase_if(twins, [&](const Function* twin) { return twin->within != function.within; });
    const auto agrees = [&](const Function* twin) {
      return twin->frame == function.frame && twin->spill_stores.is_exact() && twin->spill_loads.is_exact() &&
             twin->spill_stores == twins.front()->spill_stores &&
             twin->spill_loads == twins.front()->spill_loads;
    };
    if (twins.empty() || !std::ranges::all_of(twins, agrees)) continue;
    function.spill_stores = twins.front()->spill_stores;
    function.spill_loads = twins.front()->spill_loads;
  }
}

Program load_device_link(Toolkit& toolkit, const DeviceLink& link, const LoadOptions& options) {
  Program program = compiled_code(link);
  std::vector<std::string_view> fatbins;
  fatbins.reserve(link.units.size());
  for (const CompiledUnit* unit : link.units) fatbins.push_back(unit->fatbin);
  const Place place{link.name, link.name, new_bundle()};
  auto archs = architectures_of(program);
  for (const CompiledUnit* unit : link.units) {
    const std::vector<int>& wanted = unit->unit->wanted_sms;
    std::erase_if(archs, [&](const auto& arch) {
      return !wanted.empty() && std::ranges::count(wanted, arch.first.sm) == 0;
    });
  }
  Program linked = load_each(archs.size(), [&](size_t i) {
    const auto [arch, lto] = archs[i];
    Program result;
    try {
      Module module = read_cubin(toolkit.link(*link.units.front()->unit, fatbins, arch, lto), options.cubin);
      module.place = place;
      module.arch = arch;
      if (!lto) adopt_spills(module, program);  // LTO compiles the code anew.
      for (Function& function : module.functions) {
        if (lto && !link.complete)
          doubt(function,
                "LTO compiles all units of a link together, and the build does not show which they are");
      }
      result.modules.push_back(std::move(module));
    } catch (const Error& error) {
      Finding failure = link_failure(link, arch, error.what());
      if (lto) {  // There is no machine code to fall back on.
        result.errors.push_back(formatted("{}\n{}", failure.message, failure.next_step));
      } else {
        result.findings.push_back(std::move(failure));
      }
    }
    return result;
  });
  const bool unexplained = std::ranges::any_of(
      linked.findings, [](const Finding& finding) { return !analysis_explains(finding.message); });
  if (linked.errors.empty())
    std::erase_if(program.unread, [](const UnreadCode& code) { return code.kind == CodeKind::lto_ir; });
  // The units become one program, whose code the driver picks among.
  for (UnreadCode& code : program.unread) code.place = {code.place.input, place.file, place.bundle};
  for (Module& module : program.modules) {
    module.place = {module.place.input, place.file, place.bundle};
    if (!unexplained || module.origin != Origin::machine_code) continue;
    for (Function& function : module.functions) doubt(function, "the device link of these units fails");
  }
  program.absorb(std::move(linked));
  for (Module& module : program.modules) {
    for (Function& function : module.functions) {
      if (const auto reason = link.doubts.find(function.name); reason != link.doubts.end())
        doubt(function, reason->second);
    }
  }
  return program;
}

}  // namespace kernfit

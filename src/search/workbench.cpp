#include "search/workbench.h"

#include <llvm/ADT/ScopeExit.h>

#include <algorithm>

#include "analyze/link.h"
#include "analyze/selection.h"
#include "search/effects.h"
#include "search/flag_edits.h"
#include "search/source_edits.h"
#include "search/symbols.h"
#include "support/progress.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

constexpr size_t step_memory = size_t{512} << 20;

void require_no_rivals(const Edits& edits) {
  for (size_t i = 0; i < edits.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      if (edits[i].rivals(edits[j])) fail("{} cannot stand beside {}", edits[i].text(), edits[j].text());
    }
  }
}

SourceBuild build_of(const Words& inputs, const SourceOptions& sources, const WorkbenchOptions& options) {
  SourceBuild build = source_build(inputs, sources, {.gpus = options.gpus});
  if (!options.only_for.empty()) skip_other_architectures(build.units, options.gpus);
  return build;
}

}  // namespace

Finished Workbench::LimitedRunner::run(const Process& process) {
  Process limited = process;
  if (batches != 0) limited.time_limit = limit;
  if (deadline && batches != 0) {
    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(*deadline - std::chrono::steady_clock::now());
    if (left.count() <= 0) fail("the time for the search ran out");
    limited.time_limit = std::min(limit, left);
  }
  return inner_.run(limited);
}

Workbench::Workbench(const Words& inputs, const SourceOptions& sources, WorkbenchOptions options)
    : options_(std::move(options)),
      load_{.cubin = {.keep_image = true, .hash_code = true}},
      runner_(*options_.runner),
      toolkit_(runner_, step_memory),
      sources_(build_of(inputs, sources, options_)),
      compiled_(compile_units(toolkit_, sources_.units, sources, load_)),
      survey_(toolkit_, compiled_, options_.gpus) {
  if (!sources_.errors.empty()) throw Error(sources_.errors.front());
  if (!options_.only_for.empty()) drop_unrelated_units();
  for (const CompiledUnit& unit : compiled_) {
    std::set<fs::path>& files = real_files_.emplace_back();
    std::ranges::transform(unit.own_files, std::inserter(files, files.end()), real_path);
  }
  runner_.limit = options_.time_limit;
  Variant& unchanged = variants_.emplace_back();
  baseline_ = &unchanged;
  link_variant(unchanged);
  if (unchanged.state == VariantState::fails) throw Error(unchanged.problem);
  if (unchanged.kernels().empty())
    fail("these sources give no kernel with machine code. Name a real architecture, such as -arch=sm_86");
  recognise(unchanged);
}

void Workbench::drop_unrelated_units() {
  const auto matters = [&](const CompiledUnit& unit) {
    return unit.unit->has_lto() || !unit.program.errors.empty() ||
           std::ranges::any_of(options_.only_for, [&](const Pattern& kernel) {
             return unmatched_pattern(unit.program, {kernel}) == nullptr;
           });
  };
  // Without a match, every name is needed to suggest one.
  if (std::ranges::none_of(compiled_, matters)) return;
  const bool linked = std::ranges::any_of(
      compiled_, [&](const CompiledUnit& unit) { return unit.unit->relocatable && matters(unit); });
  std::erase_if(compiled_, [&](const CompiledUnit& unit) {
    return !(linked && unit.unit->relocatable) && !matters(unit);
  });
}

std::vector<size_t> Workbench::units_of(const Function& function) const {
  std::vector<size_t> holders;
  std::vector<size_t> with_lto;  // They have no machine code to look into.
  for (size_t i = 0; i < compiled_.size(); ++i) {
    const CompiledUnit& unit = compiled_[i];
    if (unit.label == function.module->place.input && !unit.unit->has_lto()) return {i};
    if (unit.unit->has_lto()) with_lto.push_back(i);
    const auto defines = [&](const Module& module) {
      return std::ranges::count(module.functions, function.name, &Function::name) != 0;
    };
    if (unit.unit->relocatable && std::ranges::any_of(unit.program.modules, defines)) holders.push_back(i);
  }
  return holders.empty() ? with_lto : holders;
}

const Definition& Workbench::definition_of(const Function& kernel) {
  return survey_.kernel(kernel.name, units_of(kernel));
}

Edit Workbench::for_unit(Edit edit, size_t unit) const {
  edit.unit = unit;
  edit.unit_label = display_path(compiled_[unit].unit->path());
  return edit;
}

std::vector<Unit> Workbench::units_for(const std::vector<Arch>& gpus) const {
  std::vector<Unit> units;
  units.reserve(compiled_.size());
  for (const CompiledUnit& unit : compiled_) units.push_back(*unit.unit);
  skip_other_architectures(units, gpus);
  return units;
}

// Decides which units to compile again, and how.
void Workbench::plan(Variant& variant, const std::vector<Arch>& draft_for) const {
  require_no_rivals(variant.edits);
  EditedSources edited = edit_sources(variant.edits, survey_);
  variant.texts = std::move(edited.texts);
  variant.notes = std::move(edited.notes);
  variant.ineffective = std::move(edited.needless);
  variant.device_only = std::move(edited.device_only);
  const std::vector<Unit> unchanged = units_for(draft_for);
  std::vector<Unit> units = unchanged;
  variant.flags = edit_flags(variant.edits, compiled_, units);
  for (size_t i = 0; i < units.size(); ++i) {
    Overlay overlay{.own_files = compiled_[i].own_files};
    for (const auto& text : variant.texts) {
      if (real_files_[i].contains(text.first)) overlay.texts.insert(text);
    }
    if (overlay.texts.empty() && units[i] == unchanged[i]) continue;
    variant.draft |= !units[i].wanted_sms.empty();
    variant.rebuilt[i] = {std::move(units[i]), std::move(overlay)};
  }
}

void Workbench::link_variant(Variant& variant) {
  std::vector<const CompiledUnit*> units;
  for (size_t i = 0; i < compiled_.size(); ++i) {
    const auto rebuilt = variant.rebuilt.find(i);
    units.push_back(rebuilt == variant.rebuilt.end() ? &compiled_[i] : &rebuilt->second.compiled);
    if (units.back()->program.errors.empty()) continue;
    variant.state = VariantState::fails;
    variant.problem = units.back()->program.errors.front();
    return;
  }
  variant.program = link_units(toolkit_, units, sources_.one_link, load_);
  link(variant.program);
  for (const Function* kernel : variant.kernels())
    variant.kernels_by_name.emplace(kernel->name.stable(), kernel);
  const auto failure = std::ranges::find(variant.program.findings, "device_link_failed", &Finding::code);
  if (!variant.program.errors.empty()) {
    variant.state = VariantState::fails;
    variant.problem = trimmed(variant.program.errors.front());
  } else if (failure != variant.program.findings.end()) {
    variant.state = VariantState::link_fails;
    variant.problem = failure->message;
  }
}

void Workbench::compile_and_link(Variant& variant) {
  parallel_for(variant.rebuilt.size(), [&](size_t nth) {
    auto& [index, rebuilt] = *std::next(variant.rebuilt.begin(), static_cast<ptrdiff_t>(nth));
    rebuilt.compiled = compile_unit(toolkit_, rebuilt.unit, compiled_[index].label, rebuilt.overlay, load_);
  });
  link_variant(variant);
  stop_if_interrupted();
}

void Workbench::recognise(Variant& variant) {
  if (!variant.built()) return;
  Words kernels;
  for (const Function* kernel : variant.kernels())
    kernels.push_back(formatted("{} {} {:x}", kernel->name.stable().mangled(), kernel->module->arch.name(),
                                launch_identity(*kernel)));
  std::ranges::sort(kernels);
  const auto [first, added] = by_code_.try_emplace(hash_bytes(joined(kernels, "\n")), &variant);
  if (!added) variant.same_as = first->second;
}

std::vector<const Variant*> Workbench::build(const std::vector<Edits>& batch,
                                             const std::vector<Arch>& draft_for) {
  std::vector<Variant*> built;
  std::unique_lock lock(variants_mutex_);
  for (const Edits& edits : batch) built.emplace_back(&variants_.emplace_back())->edits = edits;
  lock.unlock();
  ++runner_.batches;
  const auto end_batch = llvm::make_scope_exit([&] { --runner_.batches; });
  parallel_for_with_progress(batch.size(), options_.progress, [&](size_t i) {
    Variant& variant = *built[i];
    try {
      plan(variant, draft_for);
    } catch (const Error& error) {
      variant.state = VariantState::refused;
      variant.problem = error.what();
      return;
    }
    compile_and_link(variant);
    variant.late = !variant.built() && runner_.is_late();
  });
  lock.lock();
  for (Variant* variant : built) {
    recognise(*variant);
    note_ineffective_edits(*variant, survey_);
  }
  return {built.begin(), built.end()};
}

const Variant& Workbench::side_build(const Variant& variant, const std::set<size_t>& units,
                                     SideBuildKind kind) {
  Variant& side = side_builds_.emplace_back();
  for (const auto& [index, rebuilt] : variant.rebuilt) side.rebuilt[index] = {rebuilt.unit, rebuilt.overlay};
  for (const size_t index : units) {
    Unit& unit = side.rebuilt.try_emplace(index, *compiled_[index].unit).first->second.unit;
    if (kind == SideBuildKind::debug) unit = debug_unit(unit);
    if (kind == SideBuildKind::lines) unit.flags.emplace_back("-lineinfo");
  }
  const std::vector<Unit> drafts = units_for(options_.gpus);
  for (auto& [index, rebuilt] : side.rebuilt) rebuilt.unit.wanted_sms = drafts[index].wanted_sms;
  compile_and_link(side);
  return side;
}

bool Workbench::links_with_nvcc(const Variant& variant) {
  return std::ranges::count(variant.edits, EditKind::lto, &Edit::kind) == 0 ||
         nvcc_finds_libnvvm(runner_, variant.rebuilt.begin()->second.unit,
                            variant.kernels().front()->module->arch);
}

std::string Workbench::objection(const Variant& variant, Words& notes) {
  if (!variant.built()) return variant.problem;
  std::ranges::copy(variant.notes, std::back_inserter(notes));
  try {
    if (!links_with_nvcc(variant)) {
      notes.emplace_back(
          "Your nvcc cannot link with -dlto as it is installed: it looks for libnvvm.so in the toolkit's "
          "nvvm/lib64, and the library is in lib.");
    }
    require_same_symbols(toolkit_, compiled_, variant, notes);
  } catch (const Error& error) {
    stop_if_interrupted();
    return error.what();
  }
  return "";
}

}  // namespace kernfit

#include "search/symbols.h"

#include <llvm/Object/ObjectFile.h>

#include <algorithm>
#include <unordered_set>

#include "read/cubin_file.h"
#include "support/llvm_error.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

using Names = std::unordered_set<Name>;

// The toolkit's own start with "__" or ".".
bool is_users(std::string_view symbol) {
  return !symbol.empty() && !symbol.starts_with("__") && !symbol.starts_with('.');
}

struct DeviceSymbols {
  Names functions;  // That other units can call.
  Names variables;
  Names needed_functions;
  Names needed_variables;
  bool calls_through_pointers = false;

  explicit DeviceSymbols(const Program& program) {
    for (const Module& module : program.modules) {
      if (!module.image || module.linkage != Linkage::relocatable) continue;
      const CubinFile file(*module.image);
      for (const Symbol& symbol : file.symbols()) {
        if (symbol.binding == 0 || symbol.is_shared_variable() || !is_users(symbol.name)) continue;
        Names& defined = symbol.is_function() ? functions : variables;
        Names& needed = symbol.is_function() ? needed_functions : needed_variables;
        (symbol.section == 0 ? needed : defined).emplace(symbol.name);
      }
      for (const Function& function : module.functions)
        calls_through_pointers |= !function.indirect_prototypes.empty();
    }
  }
};

// Only the strong ones: a unit that uses an inline function or a template has its own copy.
Names host_definitions(const std::string& object) {
  using llvm::object::SymbolRef;
  Names names;
  const auto file = unwrap(llvm::object::ObjectFile::createObjectFile({object, "the object file"}));
  for (const SymbolRef& symbol : file->symbols()) {
    const uint32_t flags =
        unwrap(symbol.getFlags()) & (SymbolRef::SF_Global | SymbolRef::SF_Weak | SymbolRef::SF_Undefined);
    const std::string_view name = unwrap(symbol.getName());
    if (flags == SymbolRef::SF_Global && is_users(name)) names.insert(Name(name).stable());
  }
  return names;
}

bool has_edit(const Variant& variant, EditKind kind) {
  return std::ranges::count(variant.edits, kind, &Edit::kind) != 0;
}

Names lost_symbols(Toolkit& toolkit, const Variant& variant, const CompiledUnit& before,
                   const Variant::Rebuilt& after, bool device_side) {
  // No other edit changes a linkage.
  const bool compares =
      has_edit(variant, EditKind::force_inline) || has_edit(variant, EditKind::whole_program);
  std::array<Names, 2> names;
  parallel_for(compares ? 2 : 1, [&](size_t i) {
    names[i] = host_definitions(i == 0 ? toolkit.compile_object(after.unit, after.overlay, device_side)
                                       : toolkit.compile_object(*before.unit, {}, device_side));
  });
  std::erase_if(names[1], [&](Name name) { return names[0].contains(name); });
  return names[1];
}

// The kernels' stubs take all the device steps again, and only __grid_constant__ changes them.
Names lost_symbols(Toolkit& toolkit, const Variant& variant, const CompiledUnit& before,
                   const Variant::Rebuilt& after) {
  try {
    if (!has_edit(variant, EditKind::grid_constant))
      return lost_symbols(toolkit, variant, before, after, false);
  } catch (const Error&) {
    stop_if_interrupted();  // Their absence can be the cause, as with a static kernel and -Werror.
  }
  return at_place([&] { return "with its host code, " + before.label; },
                  [&] { return lost_symbols(toolkit, variant, before, after, true); });
}

}  // namespace

void require_self_contained(const std::vector<CompiledUnit>& units) {
  std::vector<std::pair<const CompiledUnit*, DeviceSymbols>> all;
  for (const CompiledUnit& unit : units) {
    if (unit.unit->has_lto())
      fail("{} is built with -dlto, so what it needs from other units cannot be seen", unit.label);
    if (unit.unit->relocatable) all.emplace_back(&unit, DeviceSymbols(unit.program));
  }
  for (const auto& [unit, own] : all) {
    // Without -rdc this would link with only a warning, and the unit would read its own zeroed copy.
    for (const Name name : own.needed_variables)
      fail("{} uses {}, a variable of another unit", unit->label, name.brief());
    for (const auto& [other, theirs] : all) {
      if (other == unit) continue;
      if (own.calls_through_pointers)
        fail("{} calls through a pointer, which may come from {}", unit->label, other->label);
      for (const Name name : own.needed_functions) {
        if (theirs.functions.contains(name))
          fail("{} calls {}, which is in {}", unit->label, name.brief(), other->label);
      }
      for (const Name name : own.variables) {
        if (theirs.variables.contains(name))
          fail("{} and {} share the variable {}", unit->label, other->label, name.brief());
      }
    }
  }
}

void require_same_symbols(Toolkit& toolkit, const std::vector<CompiledUnit>& units, const Variant& variant,
                          Words& notes) {
  std::mutex mutex;
  parallel_for(variant.rebuilt.size(), [&](size_t nth) {
    const auto& [index, after] = *std::next(variant.rebuilt.begin(), static_cast<ptrdiff_t>(nth));
    const CompiledUnit& before = units[index];
    if (after.overlay.texts.empty() && after.unit.relocatable == before.unit->relocatable) return;
    for (const Name name : lost_symbols(toolkit, variant, before, after)) {
      // For a function that runs only on the device, the host has a stub that no host code may call.
      if (std::ranges::count(variant.device_only, name) == 0)
        fail("{} would no longer export {}, so other files that use it would not link", before.label,
             name.brief());
      if (!before.unit->relocatable) continue;
      const std::scoped_lock lock(mutex);
      notes.push_back(formatted("{} no longer exports {}. No other of these units calls it.", before.label,
                                name.brief()));
    }
  });
}

}  // namespace kernfit

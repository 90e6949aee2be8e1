#include "analyze/selection.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "analyze/call_graph.h"
#include "analyze/occupancy.h"
#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

bool may_be_kernel(const Function& function) { return function.kind != FunctionKind::device; }

// A device link with cudadevrt brings in dozens of kernels, which no user launches or can change.
bool is_of_device_runtime(const Function& function) {
  return function.is_kernel() && function.name.mangled().starts_with("__nv_static_") &&
         function.name.unit() == "cuda_device_runtime_cu";
}

std::vector<const Function*> named_functions(const Program& program, const Patterns& patterns) {
  std::unordered_map<Name, bool> matches;
  std::vector<const Function*> named;
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (patterns.empty() || function.superseded || !may_be_kernel(function)) continue;
      const auto [known, added] = matches.try_emplace(function.name);
      if (added) known->second = matches_any(patterns, function.name);
      if (known->second) named.push_back(&function);
    }
  }
  const std::unordered_set<const Function*> wanted = reachable_from(std::move(named));
  std::vector<const Function*> functions;
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (!function.superseded && (patterns.empty() || wanted.contains(&function)))
        functions.push_back(&function);
    }
  }
  const auto is_own_kernel = [](const Function* function) {
    return function->is_kernel() && !is_of_device_runtime(*function);
  };
  if (patterns.empty() && std::ranges::any_of(functions, is_own_kernel))
    std::erase_if(functions, [](const Function* function) { return is_of_device_runtime(*function); });
  return functions;
}

bool can_load(const Gpu& gpu, const Module& module) {
  if (module.saved_for.known()) return module.saved_for == gpu.arch();
  if (!module.arch.known()) return true;
  if (module.jit_launch || module.origin == Origin::assembled_ptx) return module.arch.sm == gpu.limits->sm;
  return runs_machine_code(gpu.arch(), module.arch);
}

// Machine code wins over PTX, and then the nearest architecture.
bool outranks(const Module& first, const Module& second) {
  if (!first.arch.known() || !second.arch.known()) return false;
  if (first.origin != second.origin) return second.origin == Origin::assembled_ptx;
  return preferred(first.arch, second.arch);
}

struct BundleKey {
  uint64_t bundle;
  Name name;

  explicit BundleKey(const Function& function)
      : bundle(function.module->place.bundle),
        name(function.within.empty() ? function.name : function.within) {}
  bool operator==(const BundleKey&) const = default;
};

struct BundleKeyHash {
  size_t operator()(const BundleKey& key) const { return key.name.hash() * 31 + key.bundle; }
};

void find_missing(const Program& program, const std::vector<const Function*>& functions, const Gpu& gpu,
                  std::vector<MissingCode>& missing) {
  // A library may keep each architecture's copy of a kernel in a bundle of its own.
  const auto key = [](const Function& kernel) {
    return std::pair<size_t, std::string_view>(kernel.name.hash(), kernel.module->place.file);
  };
  std::set<std::pair<size_t, std::string_view>> loadable;
  for (const Function* function : functions) {
    if (function->is_kernel() && can_load(gpu, *function->module)) loadable.insert(key(*function));
  }
  std::unordered_multimap<uint64_t, const UnreadCode*> unread;
  for (const UnreadCode& code : program.unread) unread.emplace(code.place.bundle, &code);
  std::map<std::pair<size_t, std::string_view>, size_t> index;
  for (const Function* function : functions) {
    if (!function->is_kernel() || loadable.contains(key(*function))) continue;
    const auto [found, added] = index.try_emplace(key(*function), missing.size());
    if (added) missing.push_back({function, &gpu, {}, nullptr});
    MissingCode& entry = missing[found->second];
    std::set<Arch> built(entry.built_for.begin(), entry.built_for.end());
    built.insert(function->module->arch);
    const auto [first, last] = unread.equal_range(function->module->place.bundle);
    for (auto other = first; other != last; ++other) {
      const UnreadCode& code = *other->second;
      if (code.kind == CodeKind::cubin) built.insert(code.arch);
      if (code.kind != CodeKind::cubin && compiles_ptx(gpu.arch(), code.arch)) entry.fallback = &code;
    }
    entry.built_for.assign(built.begin(), built.end());
  }
}

void select_for(const std::vector<const Function*>& functions, const Gpu& gpu, std::vector<Row>& rows) {
  std::unordered_map<BundleKey, const Module*, BundleKeyHash> best;
  for (const Function* function : functions) {
    if (!function->within.empty() || !can_load(gpu, *function->module)) continue;
    const Module*& chosen = best[BundleKey(*function)];
    if (chosen == nullptr || !chosen->arch.known() || outranks(*function->module, *chosen))
      chosen = function->module;
  }
  for (const Function* function : functions) {
    if (!can_load(gpu, *function->module)) continue;
    const Module* chosen = best[BundleKey(*function)];
    if (chosen == nullptr || !outranks(*chosen, *function->module))
      rows.push_back({.function = function, .gpu = &gpu});
  }
}

}  // namespace

Selection select(const Program& program, const Scope& scope) {
  return select_among(program, named_functions(program, scope.kernels), scope.gpus);
}

Selection select_among(const Program& program, const std::vector<const Function*>& functions,
                       const std::vector<const Gpu*>& gpus) {
  Selection selection;
  for (const Gpu* gpu : gpus) {
    select_for(functions, *gpu, selection.rows);
    find_missing(program, functions, *gpu, selection.missing);
  }
  std::ranges::stable_sort(selection.missing, {},
                           [](const MissingCode& code) { return code.kernel->name.mangled(); });
  if (gpus.empty()) selection.rows.resize(functions.size());
  parallel_for_small(selection.rows.size(), [&](size_t i) {
    Row& row = selection.rows[i];
    if (gpus.empty()) {
      const Module& module = *functions[i]->module;
      row = {functions[i], gpu_for(module.saved_for.known() ? module.saved_for : module.arch)};
    }
    row = make_row(*row.function, row.gpu);
  });
  return selection;
}

const Pattern* unmatched_pattern(const Program& program, const Patterns& patterns) {
  for (const Pattern& pattern : patterns) {
    const auto has_match = [&](const Module& module) {
      return std::ranges::any_of(module.functions, [&](const Function& function) {
        return may_be_kernel(function) && pattern.matches(function.name);
      });
    };
    if (std::ranges::none_of(program.modules, has_match)) return &pattern;
  }
  return nullptr;
}

void require_matches(const Program& program, const Patterns& patterns) {
  const Pattern* pattern = unmatched_pattern(program, patterns);
  if (pattern == nullptr) return;
  std::set<std::string> names;
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (may_be_kernel(function)) {
        names.emplace(pattern->text().starts_with("_Z") ? function.name.mangled() : function.name.bare());
      } else if (pattern->matches(function.name)) {
        fail("'{}' is a device function, not a kernel: name a kernel that calls it", pattern->text());
      }
    }
  }
  const std::vector<std::string> known(names.begin(), names.end());
  std::string hint = suggestion(pattern->text(), known);
  if (hint.empty())
    hint = known.empty() ? " The input shows no kernels." : formatted(" The input has {}.", listed(known, 5));
  fail("no kernel matches '{}'.{}", pattern->text(), hint);
}

}  // namespace kernfit

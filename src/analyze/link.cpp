#include "analyze/link.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <unordered_set>

#include "analyze/call_graph.h"
#include "analyze/propagate.h"
#include "analyze/shared_layout.h"
#include "model/gpu.h"
#include "model/input_name.h"
#include "support/format.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

void doubt(Function& function, Certainty certainty, std::string reason) {
  const bool worse = certainty == Certainty::estimate && function.registers.certainty > certainty;
  if (function.finality != Finality::not_final || worse) function.doubt = std::move(reason);
  function.finality = Finality::not_final;
  if (certainty != Certainty::estimate) return;
  for (Figure* figure : {&function.registers, &function.stack, &function.static_shared})
    figure->weaken(certainty);
}

bool same_code(const Function& a, const Function& b) {
  return a.code_hash == b.code_hash && a.registers == b.registers && a.frame == b.frame &&
         a.bounds.max_threads == b.bounds.max_threads;
}

// Modules whose calls can reach each other: a finished one alone, or the relocatable ones of one link.
class LinkSet {
 public:
  explicit LinkSet(std::vector<Module*> modules)
      : modules_(std::move(modules)), relocatable_(modules_.front()->linkage == Linkage::relocatable) {}

  void link() {
    if (relocatable_) choose_definitions();
    for (Module* module : modules_) {
      for (AddressTaken& taken : module->address_taken) {
        resolve(*module, taken.function);
        std::vector<Call>& targets = by_prototype_[taken.prototype];
        if (pointer_targets_
                .emplace(taken.prototype.hash(), taken.function.callee.hash(), taken.function.target)
                .second) {
          targets.push_back({taken.function.callee, CallKind::indirect, -1, taken.function.target});
        }
      }
    }
    for (Module* module : modules_) {
      for (Function& function : module->functions) resolve_calls(function);
    }
    const CallIndex index(modules_);
    if (relocatable_) lay_out_shared_memory(modules_, index);
    propagate(index);
  }

 private:
  // Of weak definitions nvlink keeps the one with the fewest registers, and the first of equals.
  void choose_definitions() {
    std::unordered_map<Name, std::vector<Function*>> candidates;
    for (Module* module : modules_) {
      for (Function& function : module->functions) {
        if (function.binding != Binding::local) candidates[function.name].push_back(&function);
      }
      for (const SharedVariable& variable : module->shared_variables) {
        if (variable.is_global && !variable.is_undefined) shared_definitions_.insert(variable.name);
      }
    }
    for (const auto& [name, copies] : candidates) {
      const auto rank = [](const Function* copy) {
        return std::pair(copy->binding == Binding::weak, copy->registers.value);
      };
      const Function* chosen = definitions_[name] = std::ranges::min(copies, {}, rank);
      const auto rival = std::ranges::find_if(copies, [&](const Function* copy) {
        return !same_code(*copy, *chosen) && (copy->is_kernel() || copy->binding != Binding::weak);
      });
      if (rival == copies.end()) continue;
      const std::string reason =
          formatted("{} and {} define {} differently, and the link keeps only one",
                    chosen->module->place.input, (*rival)->module->place.input, name.brief());
      for (Function* copy : copies) doubt(*copy, Certainty::estimate, reason);
    }
  }

  void resolve(const Module& module, Call& call) const {
    if (call.index >= 0) call.target = &module.functions[static_cast<size_t>(call.index)];
    if (call.target != nullptr && call.target->binding == Binding::local) return;
    const auto defined = definitions_.find(call.callee);
    if (defined == definitions_.end()) return;
    call.target = defined->second;
    if (call.kind == CallKind::external) call.kind = CallKind::direct;
  }

  void resolve_calls(Function& function) {
    for (Call& call : function.calls) resolve(*function.module, call);
    std::unordered_set<Name> seen;  // A cubin lists a prototype once for each call.
    for (const Name prototype : function.indirect_prototypes) {
      if (!seen.insert(prototype).second) continue;
      const std::vector<Call>& targets = by_prototype_[prototype];
      function.calls.insert(function.calls.end(), targets.begin(), targets.end());
    }
    if (relocatable_) doubt_open_references(function);
  }

  void doubt_open_references(Function& function) const {
    for (const int index : function.shared_variables) {
      // The dynamic array is undefined too, but has no size.
      const SharedVariable& variable = function.module->shared_variables[static_cast<size_t>(index)];
      if (!variable.is_undefined || variable.size == 0 || shared_definitions_.contains(variable.name))
        continue;
      doubt(
          function, Certainty::lower_bound,
          formatted("the shared variable {} is used but not defined in these inputs", variable.name.brief()));
    }
    for (const Call& call : function.calls) {
      if (call.target != nullptr || driver_provides(call.callee)) continue;
      function.unbounded = Unbounded::missing_callee;
      doubt(function, Certainty::lower_bound,
            formatted("{} is called but not defined in these inputs", call.callee.brief()));
    }
    if (!function.indirect_prototypes.empty()) {
      doubt(function, Certainty::lower_bound,
            formatted("{} calls through a pointer, which can reach any unit of the link",
                      function.name.brief()));
    }
  }

  std::vector<Module*> modules_;
  bool relocatable_;
  std::unordered_map<Name, const Function*> definitions_;
  std::unordered_set<Name> shared_definitions_;
  std::unordered_map<Name, std::vector<Call>> by_prototype_;
  std::set<std::tuple<size_t, size_t, const Function*>> pointer_targets_;
};

void doubt_lto_code(Program& program) {
  std::set<uint64_t> bundles;
  for (const UnreadCode& code : program.unread) {
    if (code.kind == CodeKind::lto_ir) bundles.insert(code.place.bundle);
  }
  for (Module& module : program.modules) {
    if (module.saved || module.linkage != Linkage::relocatable || !bundles.contains(module.place.bundle))
      continue;
    for (Function& function : module.functions) {
      doubt(function, Certainty::estimate,
            formatted("{} holds LTO-IR, which the device link compiles anew",
                      without_folders(module.place.input)));
    }
  }
}

// For an unlinked kernel, the most registers that a linked copy of it has.
using LinkedCounts = std::unordered_map<Function*, int64_t>;

// Marks the relocatable functions that are also there after their link, and hands their counts on.
// Returns the kernels that are only taken for such because they look alike.
LinkedCounts supersede_unlinked_copies(Program& program) {
  LinkedCounts alike;
  std::unordered_multimap<Name, Function*> unlinked;
  for (Module& module : program.modules) {
    if (module.saved || module.linkage != Linkage::relocatable) continue;
    for (Function& function : module.functions) unlinked.emplace(function.name, &function);
  }
  std::set<int> archs;
  for (const auto& [name, function] : unlinked) archs.insert(function->module->arch.sm);
  for (Module& module : program.modules) {
    if (!archs.contains(module.arch.sm) || module.linkage == Linkage::relocatable ||
        module.origin != Origin::machine_code || module.saved)
      continue;
    for (Function& linked : module.functions) {
      const auto [first, last] = unlinked.equal_range(linked.name);
      for (auto copy = first; copy != last; ++copy) {
        Function& before = *copy->second;
        const bool same = before.code_size == linked.code_size && before.frame == linked.frame &&
                          before.registers.value <= linked.registers.value && linked.within.empty() &&
                          before.bounds.max_threads == linked.bounds.max_threads;
        const bool same_file = before.module->place.file == module.place.file && !module.place.file.empty();
        if (before.module->arch.sm != module.arch.sm || !(same || same_file)) continue;
        before.superseded = true;
        if (!same || !linked.is_kernel()) continue;
        linked.compiled_registers = before.compiled_registers;
        if (!same_file) alike[&before] = std::max(alike[&before], linked.registers.value);
      }
    }
  }
  return alike;
}

// A callee keeps its row while a kernel that has one still calls this copy of it. A linked program also holds
// the device functions that its link inlined or found unused, and those get none.
void settle_callees(const std::vector<Module*>& modules, bool in_linked_program) {
  std::vector<const Function*> kernels;
  for (const Module* module : modules) {
    for (const Function& function : module->functions) {
      if (function.is_kernel() && !function.superseded) kernels.push_back(&function);
    }
  }
  const std::unordered_set<const Function*> called = reachable_from(std::move(kernels));
  for (Module* module : modules) {
    for (Function& function : module->functions) {
      if (function.is_kernel()) continue;
      function.superseded = !called.contains(&function) && (function.superseded || in_linked_program);
    }
  }
}

}  // namespace

bool driver_provides(Name name) {
  const std::string_view symbol = name.mangled();
  return symbol == "vprintf" || symbol == "malloc" || symbol == "free" || symbol == "__assertfail" ||
         symbol == "__profile" || symbol == "vfprintf" || symbol.starts_with("cnp") ||
         symbol.starts_with("__cuda_syscall") || symbol.starts_with("cudaGraph");
}

bool overflows_static_shared(const Function& kernel) {
  return kernel.module->linkage == Linkage::relocatable && kernel.module->arch.suffix == 0 &&
         kernel.static_shared.proven() && kernel.static_shared.value > default_shared_limit;
}

void link(Program& program) {
  parallel_for(program.modules.size(), [&](size_t i) {
    for (Function& function : program.modules[i].functions) function.module = &program.modules[i];
  });
  doubt_lto_code(program);
  const LinkedCounts alike = supersede_unlinked_copies(program);

  std::set<std::string_view> linked_files;
  for (const Module& module : program.modules) {
    if (module.linkage == Linkage::linked && !module.place.file.empty())
      linked_files.insert(module.place.file);
  }
  std::vector<std::vector<Module*>> sets;
  std::map<std::tuple<int, Origin, std::string_view>, size_t> relocatable_sets;
  std::vector<Module*> saved;
  for (Module& module : program.modules) {
    if (module.saved) {
      saved.push_back(&module);
      continue;
    }
    size_t set = sets.size();
    if (module.linkage == Linkage::relocatable) {
      const std::string_view file =
          linked_files.contains(module.place.file) ? module.place.file : std::string_view();
      set = relocatable_sets.try_emplace({module.arch.sm, module.origin, file}, set).first->second;
    }
    if (set == sets.size()) sets.emplace_back();
    sets[set].push_back(&module);
  }
  parallel_for(sets.size(), [&](size_t i) { LinkSet(sets[i]).link(); });
  propagate(CallIndex(saved));
  // That program was linked with other callees, as a stale one is, so it does not speak for these objects.
  for (const auto& [kernel, linked_count] : alike) {
    if (kernel->registers.proven() && kernel->registers.value > linked_count) kernel->superseded = false;
  }
  for (const auto& [key, set] : relocatable_sets)
    settle_callees(sets[set], !std::get<std::string_view>(key).empty());
}

}  // namespace kernfit

// A variable that several kernels reach has one offset for all of them. nvlink takes such variables
// largest first, and overlays each on the first slot whose occupants share no kernel with it. A kernel's
// private variables follow its last shared one, and the dynamic array follows those. A variable that no
// kernel reaches still widens the first slot.
#include "analyze/shared_layout.h"

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <unordered_map>
#include <utility>

#include "support/bytes.h"

namespace kernfit {
namespace {

constexpr int64_t dynamic_alignment = 16;

struct Variable {
  const SharedVariable* definition = nullptr;
  std::set<size_t> kernels;
};

struct Slot {
  std::vector<const Variable*> variables;
  std::set<size_t> kernels;
  int64_t alignment = 1;
};

class Layout {
 public:
  Layout(std::span<Module* const> modules, const CallIndex& index)
      : index_(index), ends_(index.functions.size()) {
    for (Module* module : modules) {
      for (const SharedVariable& variable : module->shared_variables) {
        if (variable.is_global && !variable.is_undefined) definitions_.try_emplace(variable.name, &variable);
      }
    }
    list_used_variables();
    for_each_reached(
        index, [](const Function& function) { return !function.shared_variables.empty(); },
        [&](std::span<const uint32_t> kernels, std::span<const uint32_t> users) {
          note_uses(kernels, users);
        });
    for (const Module* module : modules) {
      for (const SharedVariable& variable : module->shared_variables) {
        const bool is_kept =
            !variable.is_undefined && (!variable.is_global || definitions_[variable.name] == &variable);
        if (is_kept && !index_of_.contains(&variable)) variables_.push_back({&variable, {}});
      }
    }
  }

  void run() {
    std::ranges::stable_sort(variables_, std::greater(),
                             [](const Variable& one) { return one.definition->size; });
    place_common_variables();
    std::ranges::stable_sort(variables_, std::greater(), [](const Variable& one) {
      return std::pair(one.definition->alignment, -one.definition->size);
    });
    for (const Variable& variable : variables_) {
      if (variable.kernels.size() != 1) continue;
      int64_t& end = ends_[*variable.kernels.begin()];
      end = round_up(end, variable.definition->alignment) + variable.definition->size;
    }
    place_dynamic_arrays();
    for (const uint32_t kernel : index_.kernels) {
      Function& function = *index_.functions[kernel];
      if (function.is_kernel()) function.static_shared.value = ends_[kernel];
    }
  }

 private:
  // Null for the dynamic array.
  const SharedVariable* definition_of(const Function& user, int index) const {
    const SharedVariable& variable = user.module->shared_variables[static_cast<size_t>(index)];
    if (!variable.is_global || variable.in_kernel) return &variable;
    const auto defined = definitions_.find(variable.name);
    return defined == definitions_.end() ? nullptr : defined->second;
  }

  // Kernel by kernel and the nearest first, which is the order among variables of one size.
  void list_used_variables() {
    std::vector<bool> seen(index_.functions.size());
    std::queue<uint32_t> waiting;
    const auto reach = [&](uint32_t node) {
      if (!seen[node]) waiting.push(node);
      seen[node] = true;
    };
    for (const uint32_t kernel : index_.kernels) {
      for (reach(kernel); !waiting.empty(); waiting.pop()) {
        const Function& user = *index_.functions[waiting.front()];
        for (const int index : user.shared_variables) {
          const SharedVariable* variable = definition_of(user, index);
          if (variable != nullptr && index_of_.try_emplace(variable, variables_.size()).second)
            variables_.push_back({variable, {}});
        }
        std::ranges::for_each(index_.callees[waiting.front()], reach);
      }
    }
  }

  void note_uses(std::span<const uint32_t> kernels, std::span<const uint32_t> users) {
    std::set<std::set<size_t>*> lists;  // Many functions may use one variable.
    for (const uint32_t node : users) {
      const Function* user = index_.functions[node];
      for (const int index : user->shared_variables) {
        const SharedVariable* variable = definition_of(*user, index);
        lists.insert(variable == nullptr ? &dynamic_users_[user]
                                         : &variables_[index_of_.at(variable)].kernels);
      }
    }
    for (std::set<size_t>* list : lists) list->insert(kernels.begin(), kernels.end());
  }

  void place_common_variables() {
    std::vector<Slot> slots;
    for (const Variable& variable : variables_) {
      if (variable.kernels.size() == 1) continue;
      auto slot = std::ranges::find_if(slots, [&](const Slot& candidate) {
        return std::ranges::none_of(variable.kernels,
                                    [&](size_t kernel) { return candidate.kernels.contains(kernel); });
      });
      if (slot == slots.end()) slot = slots.emplace(slots.end());
      slot->variables.push_back(&variable);
      slot->kernels.insert(variable.kernels.begin(), variable.kernels.end());
      slot->alignment = std::max(slot->alignment, variable.definition->alignment);
    }
    int64_t offset = 0;
    for (const Slot& slot : slots) {
      offset = round_up(offset, slot.alignment);
      for (const Variable* variable : slot.variables) {
        for (const size_t kernel : variable->kernels) ends_[kernel] = offset + variable->definition->size;
      }
      offset += slot.variables.front()->definition->size;
    }
  }

  // A function has one address for the dynamic array, which must clear the static data of all its kernels.
  void place_dynamic_arrays() {
    for (bool moved = true; moved;) {
      moved = false;
      for (const auto& [user, kernels] : dynamic_users_) {
        int64_t start = 0;
        for (const size_t kernel : kernels)
          start = std::max(start, round_up(ends_[kernel], dynamic_alignment));
        for (const size_t kernel : kernels) moved |= std::exchange(ends_[kernel], start) != start;
      }
    }
  }

  const CallIndex& index_;
  std::unordered_map<Name, const SharedVariable*> definitions_;
  std::vector<int64_t> ends_;  // Of each kernel's static data, by its place in the index.
  std::vector<Variable> variables_;
  std::unordered_map<const SharedVariable*, size_t> index_of_;
  std::map<const Function*, std::set<size_t>> dynamic_users_;
};

}  // namespace

void lay_out_shared_memory(std::span<Module* const> modules, const CallIndex& index) {
  if (std::ranges::any_of(modules, [](const Module* module) { return !module->shared_variables.empty(); })) {
    Layout(modules, index).run();
  }
}

}  // namespace kernfit

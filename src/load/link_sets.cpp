#include "load/link_sets.h"

#include <algorithm>
#include <map>

#include "support/format.h"

namespace kernfit {
namespace {

struct Definition {
  const CompiledUnit* unit;
  const Function* function;
  int sm;
};

template <class Visit>
void for_each_function(const CompiledUnit& unit, const Visit& visit) {
  for (const Module& module : unit.program.modules) {
    for (const Function& function : module.functions) visit(Definition{&unit, &function, module.arch.sm});
  }
}

bool has_lto_code(const CompiledUnit* unit) {
  return std::ranges::count(unit->program.unread, CodeKind::lto_ir, &UnreadCode::kind) != 0;
}

class LinkPlanner {
 public:
  LinkPlanner(const std::vector<const CompiledUnit*>& units, bool one_link)
      : all_(units), one_link_(one_link) {
    for (const CompiledUnit* unit : units) {
      for_each_function(*unit, [&](const Definition& definition) {
        if (definition.function->binding != Binding::local)
          definitions_[definition.function->name].push_back(definition);
      });
    }
  }

  DeviceLink plan(const std::string& target, const std::vector<const CompiledUnit*>& members) const {
    DeviceLink link{target, members};
    for (size_t i = 0; i < link.units.size(); ++i)
      for_each_function(*link.units[i],
                        [&](const Definition& caller) { borrow_callees(*caller.function, members, link); });
    const bool members_known = one_link_ || !target.empty();
    const bool all_compiled =
        std::ranges::none_of(all_, [](const CompiledUnit* unit) { return unit->fatbin.empty(); });
    link.complete = all_compiled && (members_known ? members.size() : 1) == all_.size();
    for (const CompiledUnit* unit : link.units) {
      for_each_function(*unit, [&](const Definition& own) {
        if (!link.complete && !own.function->indirect_prototypes.empty()) {
          link.doubts[own.function->name] =
              formatted("{} calls through a pointer, and the build does not show every unit of its link",
                        own.function->name.brief());
        }
        doubt_rivals(own, members_known ? members : std::vector{unit}, members_known, link);
        if (has_lto_code(unit) && own.function->is_kernel())
          link.doubts[own.function->name] =
              "its unit has both machine code and LTO-IR, and the build does not show which is linked";
      });
    }
    while (spread_doubts(link)) {
    }
    return link;
  }

 private:
  void borrow_callees(const Function& caller, const std::vector<const CompiledUnit*>& members,
                      DeviceLink& link) const {
    for (const Call& call : caller.calls) {
      const auto defined = definitions_.find(call.callee);
      if (call.index >= 0 || defined == definitions_.end()) continue;
      const std::vector<Definition>& copies = defined->second;
      const auto defined_in = [&](const std::vector<const CompiledUnit*>& units) {
        return std::ranges::any_of(
            copies, [&](const Definition& copy) { return std::ranges::count(units, copy.unit) != 0; });
      };
      if (defined_in(members)) continue;
      const auto other =
          std::ranges::find_if(copies, [&](const Definition& copy) { return copy.unit != copies[0].unit; });
      if (other != copies.end()) {
        link.doubts[caller.name] =
            formatted("{} and {} both define {}, and the build does not show which is linked",
                      copies[0].unit->label, other->unit->label, call.callee.brief());
      }
      if (!defined_in(link.units)) link.units.push_back(copies[0].unit);
    }
  }

  // A link keeps one copy of a template, which may come from a library. Two targets can each have their own
  // ordinary function of one name.
  void doubt_rivals(const Definition& own, const std::vector<const CompiledUnit*>& certain,
                    bool members_known, DeviceLink& link) const {
    const Function& function = *own.function;
    if (function.binding == Binding::local || (members_known && function.binding != Binding::weak)) return;
    for (const Definition& rival : definitions_.at(function.name)) {
      if (rival.sm != own.sm || std::ranges::count(certain, rival.unit) != 0) continue;
      if (rival.function->registers == function.registers && rival.function->code_hash == function.code_hash)
        continue;
      link.doubts[function.name] = formatted(
          "{} and {} define {} differently, and the build does not show whether they are linked together",
          own.unit->label, rival.unit->label, function.name.brief());
    }
  }

  // From callees to their callers. Returns whether any was added.
  static bool spread_doubts(DeviceLink& link) {
    const size_t before = link.doubts.size();
    for (const CompiledUnit* unit : link.units) {
      for_each_function(*unit, [&](const Definition& caller) {
        for (const Call& call : caller.function->calls) {
          const auto doubted = link.doubts.find(call.callee);
          if (doubted != link.doubts.end()) link.doubts.try_emplace(caller.function->name, doubted->second);
        }
      });
    }
    return link.doubts.size() != before;
  }

  const std::vector<const CompiledUnit*>& all_;
  bool one_link_;
  std::unordered_map<Name, std::vector<Definition>> definitions_;
};

}  // namespace

std::vector<DeviceLink> plan_links(const std::vector<const CompiledUnit*>& relocatable, bool one_link) {
  std::map<std::string, std::vector<const CompiledUnit*>> targets;
  for (const CompiledUnit* unit : relocatable) {
    if (!unit->fatbin.empty()) targets[one_link ? "" : unit->unit->target].push_back(unit);
  }
  const LinkPlanner planner(relocatable, one_link);
  std::vector<DeviceLink> links;
  for (const auto& [target, members] : targets) {
    DeviceLink& link = links.emplace_back(planner.plan(target, members));
    Words labels;
    for (const CompiledUnit* unit : members) labels.push_back(unit->label);
    if (link.name.empty()) link.name = listed(labels);
  }
  return links;
}

}  // namespace kernfit

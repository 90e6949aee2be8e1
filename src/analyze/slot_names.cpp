#include "analyze/slot_names.h"

#include <unordered_set>

#include "analyze/find_word.h"

namespace kernfit {
namespace {

// Reducing a float's argument takes this much, so a larger slot that it shares is sized by a variable.
constexpr int64_t float_reduction_bytes = 28;

bool same_declaration(const Variable& a, const Variable& b) {
  return a.name == b.name && a.line == b.line && a.file == b.file && a.bytes == b.bytes;
}

// How a variable stands to one use of a slot.
struct Sighting {
  bool running = false;  // Its function is.
  bool named = false;
  size_t depth = 0;  // Of its function in the chain, the innermost being 0.
};

Sighting sight(const Variable& variable, const LineChain& use, const Function& function, Evidence& evidence) {
  for (size_t depth = 0; depth < use.size(); ++depth) {
    const SourceLine& place = use[depth];
    if ((place.inlined.empty() ? function.name : place.inlined).stable() != variable.function) continue;
    const std::string_view text = evidence.source_text(place);
    const bool mentioned =
        find_word(text.substr(0, text.find("//")), variable.name) != std::string_view::npos;
    return {true, mentioned && place.line >= variable.line, depth};
  }
  return {};
}

struct Candidate {
  const Variable* variable = nullptr;
  std::vector<Sighting> at_use;
  // Each inlining of its function makes a copy, which is known by the calls that lead there.
  std::unordered_set<LineChain, ChainHash> copies;
};
using Candidates = std::vector<Candidate>;

Candidates fitting(const Slot& slot, int64_t least_bytes, const Function& function, Evidence& evidence) {
  std::vector<Name> running{function.name};
  std::unordered_set<Name> seen{Name(), function.name};
  for (const LineChain& use : slot.uses) {
    for (const SourceLine& place : use) {
      if (seen.insert(place.inlined).second) running.push_back(place.inlined);
    }
  }
  Candidates candidates;
  for (const Name name : running) {
    for (const Variable& variable : evidence.variables(*function.module, name)) {
      const auto same = [&](const Candidate& other) { return same_declaration(variable, *other.variable); };
      if (variable.bytes > slot.bytes || variable.bytes < least_bytes || variable.function != name.stable() ||
          std::ranges::any_of(candidates, same))
        continue;
      Candidate& candidate = candidates.emplace_back(Candidate{&variable, {}, {}});
      for (const LineChain& use : slot.uses) {
        const Sighting& sighting = candidate.at_use.emplace_back(sight(variable, use, function, evidence));
        if (sighting.running)
          candidate.copies.emplace(use.begin() + static_cast<ptrdiff_t>(sighting.depth) + 1, use.end());
      }
    }
  }
  return candidates;
}

// The rival must be named wherever `other` is. A call's line is part of every use in the inlined callee, so
// the caller's variable gains nothing from those uses, and loses to a callee's own that is named in them all.
bool beats(const Candidate& rival, const Candidate& other) {
  bool named = false;
  bool further = false;
  bool further_in_sight = false;
  bool nearer = true;
  for (size_t i = 0; i < other.at_use.size(); ++i) {
    const Sighting& mine = rival.at_use[i];
    const Sighting& theirs = other.at_use[i];
    if (theirs.named && !mine.named) return false;
    named |= theirs.named;
    nearer &= !theirs.named || mine.depth < theirs.depth;
    if (!mine.named || theirs.named) continue;
    further = true;
    further_in_sight |= !theirs.running || mine.depth <= theirs.depth;
  }
  return named ? further_in_sight || nearer : further;
}

Candidates unbeaten(const Candidates& all) {
  Candidates best;
  for (const Candidate& candidate : all) {
    if (std::ranges::none_of(all, [&](const Candidate& rival) { return beats(rival, candidate); }))
      best.push_back(candidate);
  }
  return best;
}

// Whether another slot is already all the copies of the variable that this one could be.
bool is_taken(const Candidate& candidate, const Candidate& settled) {
  return same_declaration(*candidate.variable, *settled.variable) &&
         std::ranges::all_of(candidate.copies,
                             [&](const LineChain& copy) { return settled.copies.contains(copy); });
}

// Each variable that a slot surely is leaves the others' lists, which may settle those in turn.
void eliminate(std::vector<Candidates>& slots) {
  std::vector<size_t> settled;
  for (size_t i = 0; i < slots.size(); ++i) {
    if (slots[i].size() == 1) settled.push_back(i);
  }
  for (size_t next = 0; next < settled.size(); ++next) {
    const Candidate& known = slots[settled[next]].front();
    for (size_t i = 0; i < slots.size(); ++i) {
      if (slots[i].size() < 2) continue;
      std::erase_if(slots[i], [&](const Candidate& candidate) { return is_taken(candidate, known); });
      if (slots[i].size() == 1) settled.push_back(i);
    }
  }
}

// Whether each is alone in being named at some use, and no use names two.
bool take_turns(const Candidates& candidates) {
  std::vector<bool> seen(candidates.size());
  for (size_t use = 0; use < candidates.front().at_use.size(); ++use) {
    const auto named = [&](const Candidate& candidate) { return candidate.at_use[use].named; };
    if (std::ranges::count_if(candidates, named) > 1) return false;
    for (size_t i = 0; i < candidates.size(); ++i) seen[i] = seen[i] || named(candidates[i]);
  }
  return std::ranges::count(seen, false) == 0;
}

// A use that the slot's owners cannot account for, and whose own line names just one variable with no slot.
std::vector<Variable> guests_of(const Slot& slot, const Candidates& owners,
                                const std::vector<Candidates>& slots, const Function& function,
                                Evidence& evidence) {
  const auto is_foreign = [&](size_t use) {
    return std::ranges::count(slot.library_uses, slot.uses[use]) == 0 &&
           std::ranges::none_of(owners, [&](const Candidate& owner) { return owner.at_use[use].running; });
  };
  std::vector<size_t> foreign;
  for (size_t use = 0; use < slot.uses.size(); ++use) {
    if (is_foreign(use)) foreign.push_back(use);
  }
  if (foreign.empty()) return {};
  Candidates homeless = fitting(slot, 1, function, evidence);
  for (const Candidates& others : slots) {
    for (const Candidate& other : others)
      std::erase_if(homeless, [&](const Candidate& candidate) { return is_taken(candidate, other); });
  }
  std::vector<Variable> guests;
  for (const size_t use : foreign) {
    const auto named = [&](const Candidate& one) {
      return one.at_use[use].named && one.at_use[use].depth == 0;
    };
    const auto keeps_it = [&](const SlotCause& cause) { return cause.chain == slot.uses[use]; };
    if (std::ranges::count_if(homeless, named) != 1 || std::ranges::none_of(slot.causes, keeps_it)) continue;
    const Variable& guest = *std::ranges::find_if(homeless, named)->variable;
    if (std::ranges::none_of(guests, [&](const Variable& other) { return same_declaration(guest, other); }))
      guests.push_back(guest);
  }
  return guests;
}

}  // namespace

bool is_compiler_slot(const Slot& slot) {
  if (slot.use != SlotUse::math_library) return slot.use == SlotUse::printf_buffer;
  return slot.uses.size() == slot.library_uses.size() ||
         (slot.least_bytes <= float_reduction_bytes && slot.bytes >= float_reduction_bytes);
}

std::vector<SlotNames> name_slots(const Function& function, Evidence& evidence) {
  std::vector<Candidates> slots;
  for (const Slot& slot : *evidence.detail(function).slots)
    slots.push_back(is_compiler_slot(slot) ? Candidates()
                                           : unbeaten(fitting(slot, slot.least_bytes, function, evidence)));
  eliminate(slots);
  std::vector<SlotNames> all;
  for (const Candidates& candidates : slots) {
    const Slot& slot = (*evidence.detail(function).slots)[all.size()];
    SlotNames& names = all.emplace_back();
    if (!candidates.empty() || (is_compiler_slot(slot) && slot.use == SlotUse::math_library))
      names.guests = guests_of(slot, candidates, slots, function, evidence);
    // Only inlining can give one variable two slots. Otherwise one of the two matches is wrong.
    const auto claims_it = [&](const Candidates& other) {
      return other.size() == 1 && same_declaration(*other[0].variable, *candidates[0].variable);
    };
    if (candidates.empty() ||
        (claims_it(candidates) && candidates[0].variable->function == function.name.stable() &&
         std::ranges::count_if(slots, claims_it) > 1))
      continue;
    for (const Candidate& candidate : candidates) names.variables.push_back(*candidate.variable);
    std::ranges::stable_sort(names.variables, std::greater(), &Variable::bytes);
    names.certain = candidates.size() == 1 || take_turns(candidates);
  }
  return all;
}

const SlotCause* cause_of(const Slot& slot, const Variable* variable, const Function& function,
                          Evidence& evidence) {
  // Other variables and the compiler's own buffers may share the slot. The first indexed store is often only
  // a loop that fills the array, so a load says more. ptxas can misplace a lone instruction, so several say
  // more than one.
  const auto rank = [&](const SlotCause& cause) {
    const Sighting sighting =
        variable == nullptr ? Sighting() : sight(*variable, cause.chain, function, evidence);
    const bool compilers = cause.use == SlotUse::math_library || cause.use == SlotUse::printf_buffer;
    return std::tuple(compilers == is_compiler_slot(slot), sighting.running, sighting.named, cause.use,
                      cause.is_load, cause.instructions);
  };
  const auto best = std::ranges::max_element(slot.causes, {}, rank);
  return best == slot.causes.end() ? nullptr : &*best;
}

}  // namespace kernfit

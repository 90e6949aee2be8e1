#include "analyze/slot_names.h"

#include "support/text.h"

namespace kernfit {
namespace {

// Reducing a float's argument takes this much, so a larger slot that it shares is sized by a variable.
constexpr int64_t float_reduction_bytes = 28;

bool mentions(std::string_view text, std::string_view name) {
  text = text.substr(0, text.find("//"));
  for (size_t at = text.find(name); at != std::string_view::npos; at = text.find(name, at + 1)) {
    const size_t end = at + name.size();
    if ((at == 0 || !is_word(text[at - 1])) && (end == text.size() || !is_word(text[end]))) return true;
  }
  return false;
}

bool same_declaration(const Variable& a, const Variable& b) {
  return a.name == b.name && a.line == b.line && a.file == b.file && a.bytes == b.bytes;
}

class SlotNamer {
 public:
  SlotNamer(const Function& function, Evidence& evidence) : function_(function), evidence_(evidence) {}

  std::vector<Variable> candidates(const Slot& slot) const {
    std::vector<Variable> fitting;
    for (const Variable& variable : evidence_.variables(*function_.module)) {
      if (variable.bytes > slot.bytes || variable.bytes < slot.least_bytes || !in_scope(variable, slot))
        continue;
      if (std::ranges::none_of(fitting,
                               [&](const Variable& other) { return same_declaration(variable, other); }))
        fitting.push_back(variable);
    }
    // A variable drops out where the slot's uses name a rival wherever they name it, and elsewhere too.
    std::vector<std::vector<size_t>> named_at;
    named_at.reserve(fitting.size());
    for (const Variable& variable : fitting) named_at.push_back(uses_that_name(variable, slot));
    std::vector<Variable> best;
    for (size_t i = 0; i < fitting.size(); ++i) {
      bool beaten = false;
      for (size_t rival = 0; rival < fitting.size(); ++rival) {
        // A caller's line is part of every use in an inlined callee, so it cannot outvote the callee's own.
        const bool comparable = named_at[i].empty() || fitting[rival].function == fitting[i].function;
        beaten |= comparable && named_at[rival].size() > named_at[i].size() &&
                  std::ranges::includes(named_at[rival], named_at[i]);
      }
      if (!beaten) best.push_back(fitting[i]);
    }
    return best;
  }

 private:
  Name holder_of(const SourceLine& place) const {
    return (place.inlined.empty() ? function_.name : place.inlined).stable();
  }

  // Its function is running at some use of the slot.
  bool in_scope(const Variable& variable, const Slot& slot) const {
    return variable.function == function_.name.stable() ||
           std::ranges::any_of(slot.uses, [&](const LineChain& use) {
             return std::ranges::any_of(
                 use, [&](const SourceLine& place) { return holder_of(place) == variable.function; });
           });
  }

  std::vector<size_t> uses_that_name(const Variable& variable, const Slot& slot) const {
    std::vector<size_t> uses;
    for (size_t i = 0; i < slot.uses.size(); ++i) {
      const auto names_it = [&](const SourceLine& place) {
        return holder_of(place) == variable.function && place.line >= variable.line &&
               mentions(evidence_.source_text(place), variable.name);
      };
      if (std::ranges::any_of(slot.uses[i], names_it)) uses.push_back(i);
    }
    return uses;
  }

  const Function& function_;
  Evidence& evidence_;
};

}  // namespace

bool is_compiler_slot(const Slot& slot) {
  if (slot.use != SlotUse::math_library) return slot.use == SlotUse::printf_buffer;
  return slot.uses.size() == slot.library_uses.size() ||
         (slot.least_bytes <= float_reduction_bytes && slot.bytes >= float_reduction_bytes);
}

std::vector<std::vector<Variable>> slot_candidates(const Function& function, Evidence& evidence) {
  const SlotNamer namer(function, evidence);
  std::vector<std::vector<Variable>> all;
  for (const Slot& slot : *evidence.detail(function).slots)
    all.push_back(is_compiler_slot(slot) ? std::vector<Variable>() : namer.candidates(slot));
  // Only inlining can give one variable two slots. Otherwise one of the two matches is wrong.
  std::vector<std::vector<Variable>> checked = all;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].size() != 1 || all[i][0].function != function.name.stable()) continue;
    const auto claims_it = [&](const std::vector<Variable>& other) {
      return other.size() == 1 && same_declaration(other[0], all[i][0]);
    };
    if (std::ranges::count_if(all, claims_it) > 1) checked[i].clear();
  }
  return checked;
}

}  // namespace kernfit

#include "analyze/stack_parts.h"

#include <set>
#include <unordered_set>

#include "analyze/call_graph.h"
#include "analyze/slot_names.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

using Parts = std::vector<StackPart>;

// The most that aligning a frame adds to it.
constexpr int64_t most_padding = 15;
constexpr const char* reduction_reason = "sin, cos or tan keeps a table for very large arguments";

StackPart make_part(PartKind kind, int64_t bytes, const Function& function, std::string reason) {
  StackPart part;
  part.kind = kind;
  part.bytes = bytes;
  part.function = part.holder = function.name;
  part.reason = std::move(reason);
  return part;
}

int64_t total(const Parts& parts) {
  int64_t bytes = 0;
  for (const StackPart& part : parts) bytes += part.bytes;
  return bytes;
}

void add_all(Parts& parts, const Parts& more) { parts.insert(parts.end(), more.begin(), more.end()); }

void name_part(StackPart& part, const Variable& variable, const FunctionDetail& holder) {
  part.variable = variable;
  part.bytes = variable.bytes;
  if (variable.function == part.holder.stable()) return;
  const auto inlined = std::ranges::find(holder.inlined, variable.function, &Name::stable);
  part.function = inlined == holder.inlined.end() ? variable.function : *inlined;
}

std::string indexing_remedy(const StackPart& part, const Slot& slot) {
  if (slot.holds_constants) return "it holds only fixed values, so declare it static const";
  if (part.variable && part.variable->is_structure)
    return "one indexed member keeps a whole structure in memory: move it out, or make its index constant";
  return "make every index constant, as by unrolling its loops, or move it to shared memory";
}

void give_cause(StackPart& part, const Slot& slot, const SlotCause& cause, const Function& function) {
  switch (cause.use) {
    case SlotUse::indexed:
      part.reason = "indexed at run time";
      part.remedy = indexing_remedy(part, slot);
      break;
    case SlotUse::passed:
      part.reason =
          "its address is passed to " +
          (cause.callee.empty() ? "a virtual call or a call through a pointer" : cause.callee.brief());
      part.remedy = cause.callee.empty()
                        ? "call the function by name so that it can be inlined, or pass and return values"
                        : "inline the callee, or pass and return values";
      if (cause.callee.is_builtin()) part.remedy.clear();  // The toolkit's code cannot be changed.
      break;
    case SlotUse::address_stored:
      part.reason = "its address is stored in memory";
      part.remedy = "store a copy of its value instead";
      break;
    default: part.reason = "the compiler keeps it in memory; the cause is not known"; part.cause.clear();
  }
  const bool is_parameter = part.variable ? part.variable->is_parameter : slot.copies_parameter;
  if (!is_parameter) return;
  part.reason = "a copy of a by-value parameter: " + part.reason;
  if (function.is_kernel() && part.function == function.name)
    part.remedy = "if the kernel never writes to it, declare it const __grid_constant__";
}

Parts slot_parts(const Function& function, Evidence& evidence) {
  const std::vector<Slot>& slots = *evidence.detail(function).slots;
  const std::vector<SlotNames> names = name_slots(function, evidence);
  Parts parts;
  StackPart library = make_part(PartKind::library, 0, function, reduction_reason);
  library.remedy = "sinpi and cospi need none, nor do the less exact __sinf and __cosf";
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (is_compiler_slot(slot) && slot.use == SlotUse::math_library) {
      library.bytes += slot.bytes;
      if (library.cause.empty() && !slot.library_uses.empty()) {
        library.cause = slot.library_uses.front();
        if (!library.cause.empty()) library.cause_text = evidence.source_text(library.cause.front());
      }
      std::ranges::copy(names[i].guests, std::back_inserter(library.shared_with));
      if (names[i].guests.empty() && slot.uses.size() > slot.library_uses.size())
        library.reason = formatted("{}; other data may share these bytes", reduction_reason);
      continue;
    }
    StackPart& part = parts.emplace_back(make_part(PartKind::variable, slot.bytes, function, ""));
    const std::vector<Variable>& variables = names[i].variables;
    if (names[i].certain) {
      name_part(part, variables.front(), evidence.detail(function));
      part.shared_with.assign(variables.begin() + 1, variables.end());
    } else {
      for (const Variable& variable : variables) add_once(part.candidates, variable.name);
    }
    std::ranges::copy(names[i].guests, std::back_inserter(part.shared_with));
    const SlotCause* found =
        cause_of(slot, names[i].certain ? variables.data() : nullptr, function, evidence);
    // An access through a generic pointer has no line, as it is not told from a global one.
    SlotCause cause;
    if (slot.use == SlotUse::indexed || slot.use == SlotUse::address_stored) cause.use = slot.use;
    if (found != nullptr) cause = *found;
    part.cause = cause.chain;
    if (is_compiler_slot(slot)) {
      part.kind = PartKind::arguments;
      part.reason = "the arguments of printf";
    } else {
      give_cause(part, slot, cause, function);
    }
    if (!part.cause.empty()) part.cause_text = evidence.source_text(part.cause.front());
  }
  if (library.bytes > 0) parts.push_back(library);
  return parts;
}

Parts debug_parts(const Function& function, Evidence& evidence) {
  std::vector<Variable> own;
  for (const Variable& variable : evidence.variables(*function.module, function.name)) {
    if (variable.holder == function.name.stable()) own.push_back(variable);
  }
  std::ranges::stable_sort(own, {}, &Variable::offset);
  Parts parts;
  int64_t end = 0;
  for (const Variable& variable : own) {
    if (variable.offset < end) continue;
    end = variable.offset + variable.bytes;
    name_part(parts.emplace_back(make_part(PartKind::variable, 0, function, "a -G build keeps it in memory")),
              variable, evidence.detail(function));
  }
  return parts;
}

// What the function's own PTX, or its debug information, puts in a frame.
Parts declared_parts(const Function& function, Evidence& evidence) {
  if (function.module->debug == true) return debug_parts(function, evidence);
  const FunctionDetail& detail = evidence.detail(function);
  if (!detail.slots) return {};
  // ptxas can still move a whole depot into registers, which leaves no instruction that uses it.
  const bool used = std::ranges::any_of(*detail.slots, [](const Slot& slot) { return !slot.uses.empty(); });
  return used ? slot_parts(function, evidence) : Parts();
}

// In a whole-program build, a callee that sets up no frame keeps its data in its caller's.
std::vector<const Function*> sharers_of(const Function& owner) {
  std::vector<const Function*> sharers{&owner};
  std::unordered_set<const Function*> seen{&owner};
  for (size_t next = 0; next < sharers.size(); ++next) {
    for (const Call& call : sharers[next]->calls) {
      if (call.target != nullptr && !call.target->within.empty() && call.target->frame == Figure::exact(0) &&
          seen.insert(call.target).second)
        sharers.push_back(call.target);
    }
  }
  return sharers;
}

std::string spill_remedy(const Function& function) {
  const int cap = function.bounds.register_cap.value_or(max_thread_registers);
  if (cap >= max_thread_registers) return "keep fewer values live at once, as by unrolling less";
  return formatted(
      "loosen what holds it to {} registers (launch bounds or a register limit), or keep fewer values live",
      cap);
}

std::string routine_reason(Name routine) {
  const std::string_view name = routine.mangled();
  if (name.starts_with("__internal_trig_red")) return reduction_reason;
  if (contains(name, "sqrt")) return "the toolkit's slow path of a square root";
  if (contains(name, "_div") || contains(name, "_rcp") || contains(name, "_rem"))
    return "the toolkit's slow path of a division";
  return "a routine of the toolkit";
}

// The bytes of the frame that a function's stores of one kind cover.
std::set<int64_t> stored_bytes(const FunctionDetail& detail, AccessKind kind, int64_t frame) {
  std::set<int64_t> bytes;
  for (const LocalAccess& access : detail.accesses) {
    if (access.kind != kind || !access.is_store || !access.frame_offset) continue;
    const int64_t end = std::min(*access.frame_offset + access.bytes, frame);
    for (int64_t at = std::max<int64_t>(*access.frame_offset, 0); at < end; ++at) bytes.insert(at);
  }
  return bytes;
}

// Alignment, and spills that ptxas later finds it can do without, leave holes among a function's spill slots.
int64_t holes_among_spills(const FunctionDetail& detail, int64_t frame) {
  const std::set<int64_t> spilled = stored_bytes(detail, AccessKind::spill, frame);
  if (spilled.empty()) return 0;
  const auto among = [&](const LocalAccess& access) {
    return access.kind != AccessKind::spill && access.frame_offset > *spilled.begin() &&
           access.frame_offset < *spilled.rbegin();
  };
  if (std::ranges::any_of(detail.accesses, among)) return 0;
  return *spilled.rbegin() + 1 - *spilled.begin() - std::ssize(spilled);
}

// What ptxas adds, measured as the bytes of the frame that such stores cover.
Parts register_parts(const Function& owner, const std::vector<const Function*>& sharers, Evidence& evidence) {
  struct Kind {
    AccessKind access;
    PartKind part;
    const char* reason;
  };
  constexpr auto kinds = std::to_array<Kind>({
      {AccessKind::spill, PartKind::spill, "values that ptxas moves out of registers"},
      {AccessKind::saved_register, PartKind::saved_registers,
       "its caller's registers, kept until it returns"},
      {AccessKind::argument, PartKind::arguments, "arguments of its calls that do not fit in registers"},
  });
  Parts parts;
  std::set<int64_t> covered;
  for (const Kind& kind : kinds) {
    for (const Function* function : sharers) {
      const FunctionDetail& detail = evidence.detail(*function);
      const int64_t before = std::ssize(covered);
      const std::set<int64_t> stored = stored_bytes(detail, kind.access, owner.frame.value);
      covered.insert(stored.begin(), stored.end());
      if (std::ssize(covered) == before) continue;
      parts.push_back(make_part(kind.part, std::ssize(covered) - before, *function, kind.reason));
      if (kind.access == AccessKind::spill) parts.back().remedy = spill_remedy(owner);
      parts.back().estimated = kind.access == AccessKind::spill && !detail.spills_known;
    }
  }
  return parts;
}

std::string remainder_reason(const Function& function, const FunctionDetail& detail, int64_t bytes,
                             bool has_parts) {
  if (!detail.decoded) return "this input does not show what the frame holds";
  if (function.module->debug == true) return "temporaries, arguments and padding";
  if (detail.slots) {
    // A frame that is realigned at run time can have more padding, but then nothing else is left to explain.
    const auto is_attributed = [](const LocalAccess& access) {
      return access.kind == AccessKind::saved_register || access.kind == AccessKind::argument;
    };
    const bool all_attributed = function.module->linkage != Linkage::whole_program && detail.slots->empty() &&
                                std::ranges::all_of(detail.accesses, is_attributed);
    return has_parts && (bytes <= most_padding || all_attributed) ? "padding" : "padding, or not attributed";
  }
  return detail.spills_known ? "variables, arguments or padding" : "variables, spills, arguments or padding";
}

Parts frame_parts(const Function& function, Evidence& evidence) {
  const int64_t frame = function.frame.value;
  if (frame == 0) return {};
  if (function.name.is_builtin())
    return {make_part(PartKind::library, frame, function, routine_reason(function.name))};
  const std::vector<const Function*> sharers = sharers_of(function);
  const Parts from_ptxas = register_parts(function, sharers, evidence);
  int64_t exact = 0;
  for (const StackPart& part : from_ptxas) exact += part.estimated ? 0 : part.bytes;

  // Callees that are called in turn may share bytes, so the largest come first and only while they fit.
  std::vector<Parts> declared;
  declared.reserve(sharers.size());
  for (const Function* sharer : sharers) declared.push_back(declared_parts(*sharer, evidence));
  std::stable_sort(declared.begin() + 1, declared.end(),
                   [](const Parts& a, const Parts& b) { return total(a) > total(b); });
  Parts parts;
  int64_t room = frame - exact;
  for (const Parts& more : declared) {
    if (total(more) > room) continue;
    room -= total(more);
    add_all(parts, more);
  }
  for (StackPart part : from_ptxas) {
    if (part.estimated) room -= part.bytes = std::min(part.bytes, room);
    if (part.kind == PartKind::spill && part.function == function.name) {
      const int64_t holes = holes_among_spills(evidence.detail(function), frame);
      if (holes <= room) {
        part.bytes += holes;
        room -= holes;
      }
    }
    if (part.bytes > 0) parts.push_back(part);
  }
  std::ranges::stable_sort(parts, std::greater(), &StackPart::bytes);
  if (room > 0) {
    parts.push_back(make_part(PartKind::other, room, function,
                              remainder_reason(function, evidence.detail(function), room, !parts.empty())));
  }
  return parts;
}

}  // namespace

Parts stack_parts(const Function& kernel, Evidence& evidence) {
  Parts parts;
  if (!kernel.stack.known()) return parts;
  int64_t rest = kernel.stack.value;
  for (const Function* function : stack_path(kernel)) {
    if (!function->frame.known() || function->frame.value > rest) continue;
    rest -= function->frame.value;
    add_all(parts, frame_parts(*function, evidence));
  }
  if (rest > 0)
    parts.push_back(
        make_part(PartKind::other, rest, kernel, "frames of callees that this input does not show"));
  return parts;
}

}  // namespace kernfit

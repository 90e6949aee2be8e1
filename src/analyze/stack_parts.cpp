#include "analyze/stack_parts.h"

#include <set>

#include "analyze/call_graph.h"
#include "analyze/slot_names.h"
#include "support/format.h"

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

void give_cause(StackPart& part, const Slot& slot, const Function& function) {
  switch (slot.use) {
    case SlotUse::indexed:
      part.reason = "indexed at run time";
      part.remedy = "unroll until every index is constant, or use a static const table for fixed values";
      break;
    case SlotUse::passed:
      part.reason = "its address is passed to " +
                    (slot.callee.empty() ? "a call through a pointer" : slot.callee.brief());
      part.remedy = "inline the callee, or pass and return values";
      break;
    case SlotUse::address_stored: part.reason = "its address is stored in memory"; break;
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
  const std::vector<std::vector<Variable>> candidates = slot_candidates(function, evidence);
  Parts parts;
  StackPart library = make_part(PartKind::library, 0, function, reduction_reason);
  library.remedy = "sinpi and cospi need none, nor do the less exact __sinf and __cosf";
  for (size_t i = 0; i < slots.size(); ++i) {
    const Slot& slot = slots[i];
    if (is_compiler_slot(slot) && slot.use == SlotUse::math_library) {
      library.bytes += slot.bytes;
      if (slot.uses.size() > slot.library_uses.size())
        library.reason = formatted("{}; other data may share these bytes", reduction_reason);
      continue;
    }
    StackPart& part = parts.emplace_back(make_part(PartKind::variable, slot.bytes, function, ""));
    part.cause = slot.cause;
    if (is_compiler_slot(slot)) {
      part.kind = PartKind::arguments;
      part.reason = "the arguments of printf";
    } else {
      if (candidates[i].size() == 1) name_part(part, candidates[i][0], evidence.detail(function));
      for (size_t j = 0; candidates[i].size() > 1 && j < candidates[i].size(); ++j)
        add_once(part.candidates, candidates[i][j].name);
      give_cause(part, slot, function);
    }
    if (!part.cause.empty()) part.cause_text = evidence.source_text(part.cause.front());
  }
  if (library.bytes > 0) parts.push_back(library);
  return parts;
}

Parts debug_parts(const Function& function, Evidence& evidence) {
  std::vector<Variable> own;
  for (const Variable& variable : evidence.variables(*function.module)) {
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
  for (size_t next = 0; next < sharers.size(); ++next) {
    for (const Call& call : sharers[next]->calls) {
      if (call.target != nullptr && !call.target->within.empty() && call.target->frame == Figure::exact(0))
        add_once(sharers, call.target);
    }
  }
  return sharers;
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
      for (const LocalAccess& access : detail.accesses) {
        if (access.kind != kind.access || !access.is_store || !access.frame_offset) continue;
        for (int64_t at = *access.frame_offset; at < *access.frame_offset + access.bytes; ++at) {
          if (at >= 0 && at < owner.frame.value) covered.insert(at);
        }
      }
      if (std::ssize(covered) == before) continue;
      parts.push_back(make_part(kind.part, std::ssize(covered) - before, *function, kind.reason));
      parts.back().estimated = kind.access == AccessKind::spill && !detail.spills_marked;
    }
  }
  return parts;
}

std::string remainder_reason(const Function& function, const FunctionDetail& detail, int64_t bytes,
                             bool has_parts) {
  if (!detail.decoded) return "this input does not show what the frame holds";
  if (function.module->debug == true) return "temporaries, arguments and padding";
  if (detail.slots) return has_parts && bytes <= most_padding ? "padding" : "padding, or not attributed";
  return detail.spills_marked ? "variables, arguments or padding" : "variables, spills, arguments or padding";
}

Parts frame_parts(const Function& function, Evidence& evidence) {
  const int64_t frame = function.frame.value;
  if (frame == 0) return {};
  if (function.name.is_builtin()) {
    const bool reduces = function.name.mangled().starts_with("__internal_trig_red");
    return {make_part(PartKind::library, frame, function,
                      reduces ? reduction_reason : "a routine of the toolkit")};
  }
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
  for (const Parts& more : declared) {
    if (exact + total(parts) + total(more) <= frame) add_all(parts, more);
  }
  int64_t room = frame - exact - total(parts);
  for (StackPart part : from_ptxas) {
    if (part.estimated) room -= part.bytes = std::min(part.bytes, room);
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
  for (const Function* function : stack_path(kernel)) {
    if (function->frame.known() && total(parts) + function->frame.value <= kernel.stack.value)
      add_all(parts, frame_parts(*function, evidence));
  }
  if (const int64_t rest = kernel.stack.value - total(parts); rest > 0)
    parts.push_back(
        make_part(PartKind::other, rest, kernel, "frames of callees that this input does not show"));
  return parts;
}

}  // namespace kernfit

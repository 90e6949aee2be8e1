#include "read/detail_reader.h"

#include "read/instruction.h"
#include "read/unmarked_spills.h"

namespace kernfit {
namespace {

// The bytes of the frame that a function loads, or stores, at fixed offsets.
std::set<int64_t> fixed_bytes(const FunctionDetail& detail, bool stores) {
  std::set<int64_t> bytes;
  for (const LocalAccess& access : detail.accesses) {
    if (!access.frame_offset || access.is_store != stores) continue;
    for (int64_t i = 0; i < access.bytes; ++i) bytes.insert(*access.frame_offset + i);
  }
  return bytes;
}

// An optimised whole-program build fills its vtables without relocations, so only its PTX shows them.
std::set<uint32_t> vtable_entries(const CubinFile& file) {
  std::set<uint32_t> entries;
  std::map<uint32_t, std::vector<Relocation>> by_section;
  for (const Symbol& table : file.symbols()) {
    if (!table.name.starts_with("_ZTV") || table.section == 0 || table.section >= file.sections().size())
      continue;
    const auto [found, added] = by_section.try_emplace(table.section);
    std::vector<Relocation>& all = found->second;
    if (added) all = file.relocations(file.section(table.section));
    for (auto at = std::ranges::lower_bound(all, table.value, {}, &Relocation::offset);
         at != all.end() && at->offset - table.value < table.size; ++at)
      entries.insert(at->symbol);
  }
  return entries;
}

// A spill, or an instruction that was moved, can carry the PTX line of another access.
bool can_do(const Instruction& instruction, const PtxUse& use) {
  switch (use.use) {
    case SlotUse::indexed:
      return instruction.accesses_local() && !instruction.accesses_frame() &&
             instruction.loads_local() == use.is_load;
    case SlotUse::passed:
    case SlotUse::printf_buffer: return instruction.calls();
    case SlotUse::address_stored: return true;  // Often to global memory, or through a generic pointer.
    default: return instruction.accesses_local() || instruction.calls();
  }
}

SlotCause& cause_for(const PtxUse& use, const LineChain& chain, Slot& slot, std::vector<size_t>& on_line) {
  for (const size_t i : on_line) {
    SlotCause& cause = slot.causes[i];
    if (cause.use == use.use && cause.callee == use.callee && cause.is_load == use.is_load) return cause;
  }
  on_line.push_back(slot.causes.size());
  return slot.causes.emplace_back(SlotCause{use.use, use.callee, use.is_load, chain});
}

}  // namespace

DetailReader::DetailReader(const Module& module)
    : module_(module),
      file_(*module.image),
      layout_(file_),
      source_lines_(file_, ".debug_line"),
      ptx_lines_(file_, ".nv_debug_line_sass"),
      saved_registers_(module.arch.sm >= first_decoded_sm ? read_saved_registers(file_) : SavedRegisters()),
      vtable_entries_(vtable_entries(file_)) {}

size_t DetailReader::index_of(const Function& function) const {
  return static_cast<size_t>(&function - module_.functions.data());
}

const TextSection& DetailReader::text_of(const Function& function) const {
  return *std::prev(
      std::ranges::upper_bound(layout_.texts, index_of(function), {}, &TextSection::first_body));
}

LineChain DetailReader::chain_at(const Function& function, uint64_t offset) const {
  return source_lines_.chain_at({text_of(function).index, offset});
}

FunctionDetail DetailReader::read(const Function& function) {
  const Body& body = layout_.bodies.at(index_of(function));
  const TextSection& text = text_of(function);
  FunctionDetail detail;
  detail.begin = body.begin;
  detail.end = body.end;
  detail.in_vtable = vtable_entries_.contains(body.symbol);
  // The toolkit's routines have no lines of their own, and would take the last of the code before them.
  if (!function.name.is_builtin()) {
    if (const LineChain chain = chain_at(function, body.begin); !chain.empty())
      detail.first_line = chain.back();
    detail.inlined_lines = source_lines_.inlined_in(text.index, body.begin, body.end);
    for (const SourceLine& place : detail.inlined_lines) detail.inlined.push_back(place.inlined);
  }
  detail.decoded = layout_.arch.sm >= first_decoded_sm;
  if (!detail.decoded) return detail;
  detail.spills_known = marks_all_spills(function, detail);
  read_instructions(text, detail);
  mark_spills_and_saves(text, detail);
  if (std::optional<PtxFrame> frame = read_ptx(function, text.index, detail)) {
    locate_uses(text.index, *frame, detail);
    mark_by_ptx(function, *frame, detail);
    if (!detail.spills_known && function.spill_stores.is_exact() && function.spill_loads.is_exact()) {
      const int64_t saved = saved_bytes(function, detail);
      detail.spills_known =
          settle_spills(detail.accesses, frame->bytes,
                        {function.spill_stores.value - saved, function.spill_loads.value - saved});
    }
    if (!detail.spills_known) refine_spills(detail.accesses, frame->bytes);
    detail.slots = std::move(frame->slots);
  }
  return detail;
}

std::span<const uint32_t> DetailReader::marks_in(const TextSection& text, uint64_t begin, uint64_t end) {
  const auto [entry, added] = marks_of_section_.try_emplace(text.index);
  std::vector<uint32_t>& marks = entry->second;
  if (added) marks = spill_marks(text);
  return {std::ranges::lower_bound(marks, begin, std::less<uint64_t>()),
          std::ranges::lower_bound(marks, std::max(begin, end), std::less<uint64_t>())};
}

int64_t DetailReader::saved_bytes(const Function& function, const FunctionDetail& detail) const {
  std::set<uint32_t> saved;
  const auto found = saved_registers_.find({text_of(function).index, detail.begin});
  if (found != saved_registers_.end() && !function.is_kernel()) {
    for (const RegisterSave& save : found->second) saved.insert(save.number);
  }
  return std::ssize(saved) * 4;
}

// An exact figure may come from ptxas's log, and then says nothing about which instructions spill.
bool DetailReader::marks_all_spills(const Function& function, const FunctionDetail& detail) {
  if (!function.spill_stores.is_exact()) return false;
  const TextSection& text = text_of(function);
  // A kernel's figures include the spills of the toolkit's routines, which follow its own code.
  const uint64_t end = function.is_kernel() ? UINT64_MAX : detail.end;
  int64_t bytes = saved_bytes(function, detail) * 2;  // Each is stored and loaded.
  const Bytes code = file_.data(file_.section(text.index));
  for (const uint32_t offset : marks_in(text, detail.begin, end)) {
    if (const Instruction instruction(code, offset); instruction.accesses_local())
      bytes += instruction.access_bytes();
  }
  return bytes >= function.spill_bytes();
}

void DetailReader::read_instructions(const TextSection& text, FunctionDetail& detail) const {
  const Bytes code = file_.data(file_.section(text.index));
  std::vector<Jump> jumps;
  bool targets_known = true;
  for (uint64_t at = detail.begin; at + Instruction::size <= detail.end; at += Instruction::size) {
    const Instruction instruction(code, at);
    const uint64_t next = at + Instruction::size;
    const uint64_t target = instruction.target(layout_.arch.sm);
    switch (instruction.opcode()) {
      case Instruction::call_relative:
        // Libraries also use a relative call as a plain branch.
        if (target > detail.begin && target < detail.end) jumps.push_back({at, next, target, true});
        break;
      case Instruction::branch:
      case Instruction::branch_uniform:
        jumps.push_back({at, next, target, !instruction.always_branches()});
        break;
      case Instruction::exit:
      case Instruction::return_to_caller:
        jumps.push_back({at, next, {}, !instruction.always_leaves()});
        break;
      case Instruction::branch_indirect:
      case Instruction::branch_indirect_uniform: targets_known = false; break;
      default: break;
    }
    if (!instruction.accesses_local()) continue;
    const bool fixed = instruction.accesses_frame();
    detail.accesses.push_back({at, instruction.stores_local(), instruction.access_bytes(),
                               fixed ? std::optional(instruction.access_offset()) : std::nullopt,
                               fixed && !detail.spills_known ? AccessKind::unmarked : AccessKind::data,
                               detail.first_line ? source_lines_.chain_at({text.index, at}) : LineChain()});
  }
  if (targets_known) detail.jumps = std::move(jumps);
}

void DetailReader::mark_spills_and_saves(const TextSection& text, FunctionDetail& detail) {
  const std::span<const uint32_t> marks = marks_in(text, detail.begin, detail.end);
  std::set<uint64_t> saves;
  if (const auto found = saved_registers_.find({text.index, detail.begin}); found != saved_registers_.end()) {
    for (const RegisterSave& save : found->second) saves.insert(detail.begin + save.store);
  }
  std::set<int64_t> save_slots;
  for (LocalAccess& access : detail.accesses) {
    if (std::ranges::binary_search(marks, access.offset, std::less<uint64_t>())) {
      access.kind = AccessKind::spill;
    } else if (access.frame_offset && saves.contains(access.offset)) {
      for (int64_t i = 0; i < access.bytes; ++i) save_slots.insert(*access.frame_offset + i);
    }
  }
  for (LocalAccess& access : detail.accesses) {
    if (access.kind != AccessKind::spill && access.frame_offset && save_slots.contains(*access.frame_offset))
      access.kind = AccessKind::saved_register;
  }
}

std::optional<PtxFrame> DetailReader::read_ptx(const Function& function, uint32_t section,
                                               FunctionDetail& detail) {
  const std::optional<SourceLine> start = ptx_lines_.line_at({section, detail.begin});
  // Unoptimised PTX addresses its depot directly, which hides where slots begin.
  if (!start || module_.debug == true) return std::nullopt;
  detail.unit = start->file.starts_with(PtxText::section_name) ? start->file : PtxText::section_name;
  const PtxText& ptx = ptx_of_unit_.try_emplace(detail.unit, file_.data(detail.unit)).first->second;
  const std::string_view name = function.name.mangled();
  detail.in_vtable |= ptx.in_vtable(name);
  const auto body = ptx.body_of(name);
  return body ? std::optional(read_ptx_frame(*body)) : std::nullopt;
}

void DetailReader::locate_uses(uint32_t section, PtxFrame& frame, const FunctionDetail& detail) const {
  if (frame.uses.empty()) return;
  const Bytes code = file_.data(file_.section(section));
  const bool stores_address = std::ranges::any_of(
      frame.uses, [](const auto& entry) { return entry.second.use == SlotUse::address_stored; });
  // For each slot and line, the indexes of its causes there.
  std::vector<std::unordered_map<LineChain, std::vector<size_t>, ChainHash>> noted(frame.slots.size());
  for (uint64_t at = detail.begin; at + Instruction::size <= detail.end; at += Instruction::size) {
    const Instruction instruction(code, at);
    if (!stores_address && !instruction.accesses_local() && !instruction.calls()) continue;
    const auto [first, last] =
        frame.uses.equal_range(ptx_lines_.line_at({section, at}).value_or(SourceLine()).line);
    for (auto entry = first; entry != last; ++entry) {
      const PtxUse& use = entry->second;
      if (!can_do(instruction, use)) continue;
      Slot& slot = frame.slots[use.slot];
      const LineChain chain = source_lines_.chain_at({section, at});
      const auto [here, added] = noted[use.slot].try_emplace(chain);
      if (added) slot.uses.push_back(chain);
      if (use.use == SlotUse::math_library) add_once(slot.library_uses, chain);
      if (use.use != SlotUse::fixed_offsets) ++cause_for(use, chain, slot, here->second).instructions;
    }
  }
}

void DetailReader::mark_by_ptx(const Function& function, const PtxFrame& frame,
                               FunctionDetail& detail) const {
  const uint32_t section = text_of(function).index;
  const std::set<int64_t> loaded = fixed_bytes(detail, false);
  const std::set<int64_t> stored = fixed_bytes(detail, true);
  for (LocalAccess& access : detail.accesses) {
    if (access.kind == AccessKind::spill || access.kind == AccessKind::saved_register) continue;
    const int line = ptx_lines_.line_at({section, access.offset}).value_or(SourceLine()).line;
    const auto use = frame.uses.find(line);
    if (function.name.is_builtin() ||
        (use != frame.uses.end() &&
         std::ranges::count(frame.slots[use->second.slot].library_uses, access.chain) != 0)) {
      access.kind = AccessKind::library;
      continue;
    }
    if (!access.frame_offset) continue;
    const int64_t at = *access.frame_offset;
    const bool outgoing = access.is_store && !loaded.contains(at) && frame.call_lines.contains(line);
    const bool incoming = !stored.contains(at) && function.frame.value > 0 && at >= function.frame.value;
    if (outgoing || incoming) {
      access.kind = AccessKind::argument;
    } else if (access.kind == AccessKind::unmarked) {
      // Without marks, a spill is a store and a reload that the PTX did not ask for.
      const bool spill = use == frame.uses.end() && loaded.contains(at) && stored.contains(at);
      access.kind = spill ? AccessKind::spill : AccessKind::data;
    }
  }
}

}  // namespace kernfit

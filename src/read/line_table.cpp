#include "read/line_table.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include <unordered_set>

namespace kernfit {
namespace {

using namespace llvm::dwarf;

constexpr uint8_t set_inlining = 0x90;
constexpr const char* what = "a line table";

struct Header {
  uint8_t step = 1;
  int8_t line_base = 0;
  uint8_t line_range = 1;
  uint8_t opcode_base = 1;
  Bytes operand_counts;
  std::vector<std::string_view> files;
  std::optional<uint64_t> names_base;  // In `.debug_str`.
};

Header read_header(Cursor fields, std::deque<std::string>& paths) {
  Header header;
  header.step = fields.read<uint8_t>();
  fields.take(1);
  header.line_base = fields.read<int8_t>();
  header.line_range = fields.read<uint8_t>();
  header.opcode_base = fields.read<uint8_t>();
  if (header.line_range == 0 || header.opcode_base == 0) fail("a line table has a damaged header");
  header.operand_counts = fields.take(header.opcode_base - 1U);
  std::vector<std::string_view> folders;
  for (std::string_view folder; !(folder = fields.string()).empty();) folders.push_back(folder);
  for (std::string_view name; !(name = fields.string()).empty();) {
    const uint64_t folder = fields.uleb();
    fields.uleb();
    fields.uleb();
    const bool in_folder = folder != 0 && folder <= folders.size() && !name.starts_with('/');
    header.files.emplace_back(
        paths.emplace_back(in_folder ? formatted("{}/{}", folders[folder - 1], name) : std::string(name)));
  }
  if (fields.remaining() >= 4) header.names_base = fields.read<uint32_t>();
  return header;
}

// Where each unit's names begin in `.debug_str`, which nvlink does not always record. A unit's PTX keeps a
// label for each of its names. Empty where the labels do not account for the whole section.
std::vector<uint64_t> count_names_bases(const CubinFile& file) {
  constexpr Bytes label("\0$L__info_string", 16);
  const Bytes names = file.data(".debug_str");
  std::vector<uint64_t> bases;
  size_t next = 0;
  for (const Section& section : file.sections()) {
    if (!section.name.starts_with(".nv_debug_ptx_txt.")) continue;
    bases.push_back(next);
    const Bytes ptx = file.data(section);
    for (size_t at = ptx.find(label); at != Bytes::npos; at = ptx.find(label, at + 1)) {
      next = names.find('\0', next);
      if (next++ == Bytes::npos) return {};
    }
  }
  return next == names.size() ? bases : std::vector<uint64_t>();
}

class LineProgram {
 public:
  LineProgram(const CubinFile& file, const Section& section, LineTable::Entries& entries)
      : file_(file),
        section_(section),
        relocations_(file.relocations(section)),
        names_(file.data(".debug_str")),
        entries_(entries) {}

  void run(Header header, Cursor program, uint64_t start) {
    header_ = std::move(header);

    state_ = {};
    while (!program.done()) {
      const auto opcode = program.read<uint8_t>();
      if (opcode >= header_.opcode_base) {
        const int special = opcode - header_.opcode_base;
        advance(static_cast<uint64_t>(special / header_.line_range));
        state_.line += static_cast<uint64_t>(header_.line_base + special % header_.line_range);
        add_entry();
      } else if (opcode == 0) {
        const uint64_t length = program.uleb();
        const uint64_t operands = start + program.offset() + 1;
        run_extended(Cursor(program.take(length), what), operands);
      } else {
        run_standard(opcode, program);
      }
    }
  }

 private:
  struct State {
    CodeAddress address;
    uint64_t file = 1;
    uint64_t line = 1;
    uint64_t caller = 0;
    Name inlined;
    std::vector<LineTable::Entry> sequence;
  };

  void advance(uint64_t steps) { state_.address.offset += steps * header_.step; }

  void add_entry() {
    if (state_.caller > state_.sequence.size()) fail("a line table names a call site that it lacks");
    const bool has_file = state_.file - 1 < header_.files.size();
    state_.sequence.push_back(
        {state_.address.offset,
         {has_file ? header_.files[state_.file - 1] : "", static_cast<int>(state_.line), state_.inlined},
         state_.caller});
  }

  void run_standard(uint8_t opcode, Cursor& program) {
    switch (opcode) {
      case DW_LNS_copy: add_entry(); break;
      case DW_LNS_advance_pc: advance(program.uleb()); break;
      case DW_LNS_advance_line: state_.line += static_cast<uint64_t>(program.sleb()); break;
      case DW_LNS_set_file: state_.file = program.uleb(); break;
      case DW_LNS_const_add_pc: advance((255U - header_.opcode_base) / header_.line_range); break;
      case DW_LNS_fixed_advance_pc: state_.address.offset += program.read<uint16_t>(); break;
      default:
        for (char left = header_.operand_counts[opcode - 1U]; left > 0; --left) program.uleb();
    }
  }

  void run_extended(Cursor operation, uint64_t operands) {
    const auto opcode = operation.read<uint8_t>();
    if (opcode == DW_LNE_set_address) {
      state_.address = file_.address_at(section_, relocations_, operands);
    } else if (opcode == DW_LNE_end_sequence) {
      end_sequence();
    } else if (opcode == set_inlining) {
      state_.caller = operation.uleb();
      const uint64_t name = header_.names_base.value_or(0) + operation.uleb();
      const bool named = state_.caller != 0 && header_.names_base && name < names_.size();
      state_.inlined = named ? Name(string_at(names_, name, "an inlined function's name")) : Name();
    }
  }

  void end_sequence() {
    // nvlink keeps the sequences of the functions that it drops, and points them nowhere.
    if (state_.address.section != 0) {
      state_.sequence.push_back({state_.address.offset, {}, 0});
      entries_[state_.address.section].push_back(std::move(state_.sequence));
    }
    state_ = {};
  }

  const CubinFile& file_;
  const Section& section_;
  std::vector<Relocation> relocations_;
  Bytes names_;
  LineTable::Entries& entries_;
  Header header_;
  State state_;
};

}  // namespace

LineTable::LineTable(const CubinFile& file, std::string_view section_name) {
  const Section* section = file.find(section_name);
  if (section == nullptr) return;
  LineProgram program(file, *section, entries_);
  const std::vector<uint64_t> bases =
      section_name == ".debug_line" ? count_names_bases(file) : std::vector<uint64_t>();
  size_t index = 0;
  for (Cursor units(file.data(*section), what); units.remaining() >= 4;) {
    const auto length = units.read<uint32_t>();
    if (length == 0) continue;
    const uint64_t start = units.offset();
    Cursor unit(units.take(length), what);
    if (const auto version = unit.read<uint16_t>(); version > 3)
      fail("{} has version {}, which is not supported", section_name, version);
    Header header = read_header(Cursor(unit.take(unit.read<uint32_t>()), what), paths_);
    if (index > 0 && header.names_base == 0)
      header.names_base = index < bases.size() ? std::optional(bases[index]) : std::nullopt;
    ++index;
    const uint64_t program_start = start + unit.offset();
    program.run(std::move(header), Cursor(unit.take(unit.remaining()), what), program_start);
  }
}

std::span<const LineTable::Entry> LineTable::entries_up_to(CodeAddress address) const {
  const auto section = entries_.find(address.section);
  if (section == entries_.end()) return {};
  for (const Sequence& sequence : section->second) {
    const auto after = std::ranges::upper_bound(sequence, address.offset, {}, &Entry::offset);
    if (after != sequence.begin() && after != sequence.end()) return {sequence.begin(), after};
  }
  return {};
}

std::optional<SourceLine> LineTable::line_at(CodeAddress address) const {
  const std::span<const Entry> entries = entries_up_to(address);
  return entries.empty() ? std::nullopt : std::optional(entries.back().place);
}

LineChain LineTable::chain_at(CodeAddress address) const {
  const std::span<const Entry> entries = entries_up_to(address);
  LineChain chain;
  for (size_t at = entries.size(); at != 0; at = entries[at - 1].caller)
    chain.push_back(entries[at - 1].place);
  return chain;
}

std::vector<SourceLine> LineTable::inlined_in(uint32_t section, uint64_t begin, uint64_t end) const {
  std::vector<SourceLine> places;
  const auto found = entries_.find(section);
  if (found == entries_.end()) return places;
  std::unordered_set<Name> seen{Name()};
  for (const Sequence& sequence : found->second) {
    for (auto entry = std::ranges::lower_bound(sequence, begin, {}, &Entry::offset);
         entry != sequence.end() && entry->offset < end; ++entry) {
      if (seen.insert(entry->place.inlined).second) places.push_back(entry->place);
    }
  }
  return places;
}

}  // namespace kernfit

#include "read/saved_registers.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include <bitset>

namespace kernfit {
namespace {

int64_t count_saved_registers(Cursor program) {
  using namespace llvm::dwarf;
  std::bitset<256> saved;
  while (!program.done()) {
    const auto opcode = program.read<uint8_t>();
    switch (opcode) {
      case DW_CFA_nop: break;
      case DW_CFA_advance_loc4: program.take(4); break;
      case DW_CFA_offset_extended:
      case DW_CFA_offset_extended_sf:
        saved.set(program.uleb() & 0xff);
        program.sleb();
        break;
      case DW_CFA_restore_extended:
      case DW_CFA_undefined:
      case DW_CFA_same_value: program.uleb(); break;
      case DW_CFA_register:
      case DW_CFA_def_cfa:
        program.uleb();
        program.uleb();
        break;
      case DW_CFA_expression:
      case DW_CFA_val_expression:
        program.uleb();
        program.take(program.uleb());
        break;
      default: fail(".debug_frame has the unknown opcode {:#x}", opcode);
    }
  }
  return static_cast<int64_t>(saved.count());
}

}  // namespace

std::map<CodeAddress, int64_t> read_saved_register_bytes(const CubinFile& file) {
  std::map<CodeAddress, int64_t> bytes;
  const Section* section = file.find(".debug_frame");
  if (section == nullptr) return bytes;
  std::vector<Relocation> relocations;
  for (Cursor entries(file.data(*section), "a .debug_frame entry"); !entries.done();) {
    const auto short_length = entries.read<uint32_t>();
    if (short_length == 0) continue;  // Padding between the units of a link.
    const bool wide = short_length == 0xffffffff;
    const uint64_t length = wide ? entries.read<uint64_t>() : short_length;
    const uint64_t start_field = entries.offset() + (wide ? 8 : 4);
    Cursor entry(entries.take(length), "a .debug_frame entry");
    if (entry.take(wide ? 8 : 4).starts_with("\xff\xff\xff\xff")) continue;  // A CIE.
    entry.take(16);
    const int64_t saved = count_saved_registers(entry);
    if (saved == 0) continue;
    if (relocations.empty()) relocations = file.relocations(*section);
    // nvlink points the entry of a discarded weak definition nowhere.
    bytes.try_emplace(file.address_at(*section, relocations, start_field), saved * 4);
  }
  return bytes;
}

}  // namespace kernfit

#include "read/saved_registers.h"

#include <llvm/BinaryFormat/Dwarf.h>

#include "read/instruction.h"

namespace kernfit {
namespace {

std::vector<RegisterSave> find_saves(Cursor program) {
  using namespace llvm::dwarf;
  std::vector<RegisterSave> saves;
  uint64_t offset = 0;
  while (!program.done()) {
    const auto opcode = program.read<uint8_t>();
    switch (opcode) {
      case DW_CFA_nop: break;
      case DW_CFA_advance_loc4: offset += uint64_t{program.read<uint32_t>()} * 4; break;
      case DW_CFA_offset_extended:
      case DW_CFA_offset_extended_sf:
        saves.push_back({static_cast<uint32_t>(program.uleb() & 0xffffff), offset - Instruction::size});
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
  return saves;
}

}  // namespace

SavedRegisters read_saved_registers(const CubinFile& file) {
  SavedRegisters all;
  const Section* section = file.find(".debug_frame");
  if (section == nullptr) return all;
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
    std::vector<RegisterSave> saves = find_saves(entry);
    if (saves.empty()) continue;
    if (relocations.empty()) relocations = file.relocations(*section);
    // nvlink points the entry of a discarded weak definition nowhere.
    all.try_emplace(file.address_at(*section, relocations, start_field), std::move(saves));
  }
  return all;
}

}  // namespace kernfit

#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Support/MemoryBuffer.h>

#include "support/bytes.h"

namespace kernfit {

constexpr uint8_t pointer_size = 8;

// Visits each entry of the DWARF whose sections `section` gives by name. What LLVM cannot read is passed
// over.
template <class Section, class Visit>
void for_each_debug_entry(const Section& section, const Visit& visit) {
  llvm::StringMap<std::unique_ptr<llvm::MemoryBuffer>> sections;
  for (const std::string_view name : {".debug_info", ".debug_abbrev", ".debug_line", ".debug_str"})
    sections[name.substr(1)] = llvm::MemoryBuffer::getMemBuffer(section(name), "", false);
  const auto ignore = [](llvm::Error error) { llvm::consumeError(std::move(error)); };
  const auto context = llvm::DWARFContext::create(sections, pointer_size, true, ignore, ignore);
  for (const auto& unit : context->compile_units()) {
    for (const llvm::DWARFDebugInfoEntry& entry : unit->dies()) visit(llvm::DWARFDie(unit.get(), &entry));
  }
}

}  // namespace kernfit

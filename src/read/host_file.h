// The host's own formats, which carry fatbins: ELF, COFF and PE, and `ar` archives of them.
#pragma once

#include <string>
#include <vector>

#include "support/bytes.h"

namespace kernfit {

enum class SectionRole : uint8_t {
  fatbins,              // Ready to load.
  relocatable_fatbins,  // From before a device link.
  offloading,           // clang's own container.
  lto_symbols,          // Of an object from `gcc -flto`, whose data only GCC can read.
  data,                 // May hold fatbins among other things.
};

struct HostSection {
  std::string name;
  SectionRole role = SectionRole::data;
  Bytes data;
};

struct ArchiveMember {
  std::string name;
  Bytes data;
  bool elsewhere = false;  // A thin archive only names its members' files.
};

bool is_host_object(Bytes start);
bool is_static_library(Bytes start);
// An object from `cl /GL` or `clang -flto`, which holds the compiler's own form in place of sections.
bool is_host_intermediate(Bytes start);

std::vector<HostSection> read_host_sections(Bytes file);
std::vector<ArchiveMember> read_library_members(Bytes file);

}  // namespace kernfit

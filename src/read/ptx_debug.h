// The debug information of a -G build, as its PTX spells it.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace kernfit {

struct PtxDebug {
  std::map<std::string, std::string> sections;  // Assembled, by name. Each address of code or data is 0.
  std::map<uint64_t, std::string> files;        // By the numbers that DWARF uses for them.
  std::string code;                             // The rest, for PtxText.
};

PtxDebug read_ptx_debug(std::string_view ptx);

}  // namespace kernfit

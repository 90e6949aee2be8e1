#pragma once

#include <cstdint>
#include <map>
#include <string_view>

namespace kernfit {

// The live general registers at each offset, from `nvdisasm -plr -lrm count` on one section.
std::map<uint64_t, int> read_life_ranges(std::string_view listing);

}  // namespace kernfit

#pragma once

#include <array>

#include "model/function.h"

namespace kernfit {

struct FigureKey {
  std::string_view key;
  Figure Function::* member;
};

// A function's figures, under the names that JSON and CSV give them.
inline constexpr auto figure_keys = std::to_array<FigureKey>({
    {"registers", &Function::registers},
    {"compiled_registers", &Function::compiled_registers},
    {"frame", &Function::frame},
    {"stack", &Function::stack},
    {"spill_stores", &Function::spill_stores},
    {"spill_loads", &Function::spill_loads},
    {"static_shared", &Function::static_shared},
    {"constant", &Function::constant},
    {"parameters", &Function::parameters},
    {"barriers", &Function::barriers},
    {"code_size", &Function::code_size},
});

}  // namespace kernfit

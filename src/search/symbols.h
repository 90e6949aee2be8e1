// What an edit must not do to the symbols that units share.
#pragma once

#include "search/variant.h"

namespace kernfit {

// Throws if a device function or variable can cross units, so that they need -rdc.
void require_self_contained(const std::vector<CompiledUnit>& units);

// Compiles the host side of each unit that the variant edits. Throws if that fails, or if a symbol that
// other code may use disappears.
void require_same_symbols(Toolkit& toolkit, const std::vector<CompiledUnit>& units, const Variant& variant,
                          Words& notes);

}  // namespace kernfit

#pragma once

#include "model/keywords.h"

namespace kernfit {

// Reads the prototypes that nvcc's front end writes to a .cudafe1.gpu file, which is plain C with mangled
// names:
//   ___device__(static __no_sc__) __attribute__((__noinline__)) int _Z4stepi(int);
void read_declarations(std::string_view text, Keywords& keywords);

}  // namespace kernfit

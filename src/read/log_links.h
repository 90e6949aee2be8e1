#pragma once

#include "read/log_record.h"

namespace kernfit {

// Moves each kernel's link figures into the record of the compilation that they come from, where only one
// fits.
void merge_link_figures(LogContents& contents);

}  // namespace kernfit

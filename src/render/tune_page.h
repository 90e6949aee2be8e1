#pragma once

#include "model/tuning.h"
#include "render/page.h"

namespace kernfit {

// The answer, and then each kernel's variants: plotted by time, and the fastest `most_variants` as a table.
void tune_page(Page& page, const Tuning& tuning, size_t most_variants);

}  // namespace kernfit

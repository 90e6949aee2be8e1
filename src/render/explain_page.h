#pragma once

#include "model/occupancy_curves.h"
#include "render/source_page.h"

namespace kernfit {

void explain_page(Page& page, const std::vector<Explanation>& explanations, size_t most_kernels,
                  CurveSource curves, SourceReader read_source);

}  // namespace kernfit

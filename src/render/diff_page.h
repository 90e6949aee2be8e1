#pragma once

#include "model/diff.h"
#include "model/occupancy_curves.h"
#include "render/page.h"

namespace kernfit {

void diff_page(Page& page, const Diff& diff, size_t most_rows, CurveSource curves);

}  // namespace kernfit

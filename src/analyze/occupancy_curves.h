#pragma once

#include "model/occupancy_curves.h"

namespace kernfit {

// It owns the curves that it gives out.
CurveSource occupancy_curves();

}  // namespace kernfit

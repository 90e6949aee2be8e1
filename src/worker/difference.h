#pragma once

#include <string_view>

#include "probe/protocol.h"

namespace kernfit::worker {

// Compares two stretches of equal size that begin on an element.
// A floating-point difference is relative to the larger value, or to the median size of the values that
// differ if that is more: a sum that cancels keeps the error of its terms. Any other difference is infinite.
protocol::Difference difference_between(std::string_view expected, std::string_view found,
                                        protocol::Element element);

}  // namespace kernfit::worker

#include "model/measure.h"

#include "support/format.h"

namespace kernfit {

std::string measure_text(Measure measure, Figure figure) {
  if (!figure.known()) return "?";
  if (measure == Measure::unbounded) return figure.value != 0 ? "unbounded" : "bounded";
  return formatted("{}{}{}{}", figure.certainty == Certainty::estimate ? "~" : "", grouped(figure.value),
                   measure == Measure::occupancy ? "%" : "",
                   figure.certainty == Certainty::lower_bound ? "+" : "");
}

}  // namespace kernfit

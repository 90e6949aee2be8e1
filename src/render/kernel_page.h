// The page of `report`, and the parts about a kernel that other pages show too.
#pragma once

#include <map>

#include "model/occupancy_curves.h"
#include "render/page.h"

namespace kernfit {

class KernelParts {
 public:
  KernelParts(Page& page, CurveSource curves) : page_(page), curves_(std::move(curves)) {}

  // Its figures as tiles, and its occupancy as plots.
  void add_figures(const Row& row, Parts& parts);
  // The plots alone. `earlier` is the same kernel in an older build, or null.
  void add_plots(const Row& row, const Row* earlier, Parts& parts);
  // Shows the table of a report, with `details` for each of `rows`.
  void show_table(const std::vector<Row>& rows, const std::function<Parts(size_t)>& details);

 private:
  Part curve_part(const Curve& curve);

  Page& page_;
  CurveSource curves_;
  std::map<const OccupancyCurves*, Parts> curve_parts_;
};

void show_left_out(Page& page, size_t rows);
void report_page(Page& page, const Report& report, size_t most_rows, CurveSource curves);

}  // namespace kernfit

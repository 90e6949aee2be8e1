#pragma once

#include "analyze/selection.h"

namespace kernfit {

enum class SortKey : uint8_t { worst, name, registers, stack, spills, shared, occupancy, code };
enum class Trouble : uint8_t { spills, stack, unbounded, limited, not_final };

struct ReportOptions {
  SortKey sort = SortKey::worst;
  std::vector<Trouble> only;  // Keep the rows that have any of these.
  int64_t min_registers = 0;
  bool saved = false;  // It is to be read back.
};

Report make_report(const Program& program, const Scope& scope, const ReportOptions& options = {});

// Equal rows keep a fixed order, by name, architecture and place, whatever order they were read in.
void sort_rows(std::vector<Row>& rows, SortKey key);

}  // namespace kernfit

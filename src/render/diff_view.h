#pragma once

#include <span>

#include "model/diff.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// Lists at most `most_rows` kernels, explains the worst few, and counts the rest.
Document diff_document(const Diff& diff, size_t most_rows);
RecordList diff_records(const Diff& diff);

// "2 kernels regressed", or the answer for two kernels of one build.
Heading diff_heading(const Diff& diff);
// A row for each kernel, and a column for each measure that moved.
Table change_table(std::span<const KernelDiff> kernels);
// "24 -> 172", or the one figure where it did not change.
Cell change_cell(const KernelDiff& kernel, Measure measure);
// The same for stores and loads together: "0 -> 120/144".
Cell spills_change_cell(const KernelDiff& kernel);
void kernel_diff_fields(const KernelDiff& kernel, Record& record);
// "occupancy 100% -> 50%" for each measure that moved or cannot be compared, after the other failures.
std::vector<std::string> change_lines(const KernelDiff& kernel);
// The card where one was named, and else the architecture.
std::string target_name(const Row& row);

}  // namespace kernfit

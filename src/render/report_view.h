#pragma once

#include "model/report.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// Shows at most `most_rows` kernels, and counts the rest.
Document report_document(const Report& report, size_t most_rows);
// `portable` leaves out what differs between two machines that build the same: folders and file hashes.
RecordList report_records(const Report& report, bool portable = false);

// Parts that other commands show too.
void row_fields(const Row& row, Record& record);
void finding_fields(const Finding& finding, Record& record);
void launch_fields(const Launch& launch, Record& record, bool known = true);
std::vector<std::string_view> mangled_names(const std::vector<Name>& names);
Cell spills_cell(const Row& row);
Cell block_cell(const Row& row);
Cell occupancy_cell(const Row& row);

}  // namespace kernfit

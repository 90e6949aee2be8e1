#pragma once

#include "model/verdict.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// Explains the worst few verdicts in full, and lists the others up to `most_rows`.
Document check_document(const Check& check, size_t most_rows);
RecordList check_records(const Check& check);

void add_verdict(Document& document, const Verdict& verdict);
void verdict_fields(const Verdict& verdict, Record& record);
// "block 256, grid 40, 1,024 shared"
std::string launch_text(const Launch& launch);

}  // namespace kernfit

#pragma once

#include "model/explanation.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// Shows at most `most_rows` kernels, and as many rows of each table.
Document explain_document(const std::vector<Explanation>& explanations, size_t most_rows);
RecordList explain_records(const std::vector<Explanation>& explanations);

}  // namespace kernfit

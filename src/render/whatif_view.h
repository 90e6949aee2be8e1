#pragma once

#include "model/trial.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

Document whatif_document(const WhatIf& answer, size_t most_rows);
RecordList whatif_records(const WhatIf& answer);
// For CSV, which has no nesting: the report rows of each variant.
RecordList whatif_flat_records(const WhatIf& answer);

}  // namespace kernfit

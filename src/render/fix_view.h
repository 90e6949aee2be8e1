#pragma once

#include "model/repair.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// With `all`, nothing that was tried is left out.
Document fix_document(const Repair& repair, bool all);
RecordList fix_records(const Repair& repair);

}  // namespace kernfit

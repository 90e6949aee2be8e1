#pragma once

#include "model/repair.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// With `all`, nothing that was tried is left out.
Document fix_document(const Repair& repair, bool all);
// A cell of a `flat` table cannot hold a patch as it is, nor a list of flag changes.
RecordList fix_records(const Repair& repair, bool flat);

}  // namespace kernfit

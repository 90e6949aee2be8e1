#pragma once

#include "model/tuning.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// With `most_variants`, each kernel's fastest variants are listed too.
Document tune_document(const Tuning& tuning, size_t most_variants);
RecordList tune_records(const Tuning& tuning);
Table variant_table(const TunedKernel& kernel, size_t most);

// "1.25x (1.24 to 1.26)"
std::string speedup_text(const Speedup& speedup);
// The options that allow it, such as "--max-block seen".
std::string options_text(const Conditions& conditions);

}  // namespace kernfit

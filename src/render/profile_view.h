#pragma once

#include "model/profile.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// The failed launches in full, and then the hottest `most_rows` kernels.
Document profile_document(const Profile& profile, size_t most_rows);
RecordList profile_records(const Profile& profile);
// For `check` and `diff`: sorted, and without times, so that two runs give the same file.
void write_saved_launches(const Recording& recording, const Sink& sink);

// "840 ns", "12.3 us", "1.25 s"
std::string duration_text(double nanoseconds);

}  // namespace kernfit

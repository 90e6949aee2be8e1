#pragma once

#include "tune/search.h"

namespace kernfit {

// Times the search's best again with care, joins each kernel's winner into one build, and times that anew.
// Sets the result and the offers. Returns the candidate of the result, if there is one.
std::optional<Candidate> confirm(TuneContext& context, Tuning& tuning);

}  // namespace kernfit

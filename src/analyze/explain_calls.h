#pragma once

#include "model/evidence.h"

namespace kernfit {

// Fills in the call tree, with why each call is one, and the recursions. Time is linear in the calls.
void explain_calls(Explanation& explanation, Evidence& evidence);

}  // namespace kernfit

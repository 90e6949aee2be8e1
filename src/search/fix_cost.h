// How fixes rank. This does not predict a time.
#pragma once

#include <tuple>

#include "model/evidence.h"
#include "model/repair.h"
#include "search/variant.h"

namespace kernfit {

// Sets the new spills and the cost of a fix that has its impact.
void add_cost(Fix& fix, const Variant& variant, Evidence& evidence);

// The lowest is the best. What may not suit the kernel comes after all that surely does, unless that spills
// heavily.
std::tuple<bool, bool, int64_t> rank_of(const Fix& fix);

// A rewrite can free registers by moving an array to the stack, which is no spill but costs as much.
// Says so if it does.
std::string new_local_data(const Fix& fix);

}  // namespace kernfit

// From a variant to what people are told about it.
#pragma once

#include "analyze/selection.h"
#include "model/trial.h"
#include "search/variant.h"

namespace kernfit {

// Without the notes, which come from Workbench::objection.
Recipe recipe_of(const Variant& variant);

// The report rows of a variant, by name.
std::vector<Row> rows_of(const Variant& variant, const Scope& scope);
std::vector<Row> kernel_rows(const Variant& variant, const Scope& scope);

// The kernels that the scope names, or else all, are compared at `launch` if there is one.
Impact impact_of(const Variant& baseline, const Variant& variant, const Scope& scope,
                 const std::optional<Launch>& launch);

// The lowest is the greatest change: by the gravest measure that moved, and then by how far it did.
using EffectRank = std::pair<size_t, double>;
EffectRank effect_rank(const KernelDiff& kernel);

// A compiler's message on one line.
std::string first_error(std::string_view problem);

}  // namespace kernfit

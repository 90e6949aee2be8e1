// Tells some instances of a template from the others, in a way that the source can spell.
#pragma once

#include "search/declaration.h"

namespace kernfit {

// Launch bounds for `chosen` alone, if one or two short arguments tell all of those from the rest of `all`.
std::optional<Edit> for_instances(Edit bounds, const std::vector<Name>& chosen, const std::vector<Name>& all);

// "N == 4 && !wide", in this declaration's names for its parameters. Throws where it has none for them.
std::string instance_test(const Tokens& tokens, const Declaration& declaration,
                          const std::vector<TemplateArgument>& arguments);

}  // namespace kernfit

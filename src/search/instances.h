// Tells some instances of a template from the others, in a way that the source can spell.
#pragma once

#include "search/declaration.h"

namespace kernfit {

// At most two short arguments that all of `chosen` have, and none of `others`. Empty if there are none.
std::vector<TemplateArgument> telling_arguments(const std::vector<Name>& chosen,
                                                const std::vector<Name>& others);

// "N == 4 && !wide", in this declaration's names for its parameters. Throws where it has none for them.
std::string instance_test(const Tokens& tokens, const Declaration& declaration,
                          const std::vector<TemplateArgument>& arguments);

}  // namespace kernfit

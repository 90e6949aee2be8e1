#pragma once

#include "search/survey.h"
#include "search/variant.h"

namespace kernfit {

// Whether a kernel calls the function, or an instance of it, rather than having it inlined.
bool is_called(const Function& kernel, const std::vector<Name>& instances);

// Checks the machine code for what the edit asked for. Nothing if it has that.
std::string why_ignored(const Edit& edit, const Variant& variant, const Survey& survey);
void note_ineffective_edits(Variant& variant, const Survey& survey);

}  // namespace kernfit

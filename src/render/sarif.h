// SARIF 2.1.0, which code-scanning services turn into annotations.
#pragma once

#include "model/diff.h"
#include "support/files.h"

namespace kernfit {

// Whether the kernel gets a result: it fails, got worse, or cannot be compared.
bool has_sarif_result(const KernelDiff& kernel);

void write_sarif(const Diff& diff, std::string_view version, const Sink& sink);
void write_sarif(const Check& check, std::string_view version, const Sink& sink);

}  // namespace kernfit

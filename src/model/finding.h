#pragma once

#include <array>
#include <string>
#include <vector>

#include "support/name.h"

namespace kernfit {

enum class Severity : uint8_t { error, warning, note };

constexpr std::string_view to_text(Severity severity) {
  return std::array{"error", "warning", "note"}[static_cast<size_t>(severity)];
}

// Something that the user should know, in plain words.
struct Finding {
  std::string code;  // Stable, for scripts.
  Severity severity = Severity::warning;
  std::string message;
  std::string next_step;
  std::vector<Name> functions;  // The worst first.
};

}  // namespace kernfit

#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace kernfit {

// A short symbol can spell a type of any length, so longer template arguments are shown as "<...>".
constexpr size_t longest_template_arguments = size_t{1} << 18;

// Nothing where `symbol` is not a valid C++ name, or is too long to show.
std::optional<std::string> demangled_text(std::string_view symbol);

}  // namespace kernfit

#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "search/tokens.h"
#include "support/files.h"

namespace kernfit {

// Every #define of a unit, in order.
class MacroTable {
 public:
  MacroTable() = default;
  // From the preprocessor's output with -dD, which ran in `folder`.
  MacroTable(std::string_view output, const fs::path& folder);

  // How many definitions come before this line.
  size_t position(const fs::path& file, int line) const;
  // What follows the macro's name in its latest definition before a position.
  std::optional<std::string_view> find(std::string_view name, size_t position) const;

 private:
  using Definitions = std::vector<std::pair<size_t, std::optional<std::string>>>;  // Nothing for an #undef.
  std::unordered_map<std::string, Definitions> definitions_;
  std::map<fs::path, std::map<int, size_t>> positions_;
};

struct Expansion {
  std::string text;
  size_t last = 0;  // Past the last token of the macro's use.
};

// The macros in force at one line. CUDA's own specifiers, such as __device__, count as keywords.
class Macros {
 public:
  static constexpr size_t longest_expansion = 64 << 10;

  Macros(const MacroTable& table, const fs::path& file, int line)
      : table_(table), position_(table.position(file, line)) {}

  // Writes out the macro that starts at this token, if one does, and none of those that it uses.
  std::optional<Expansion> expand_once(const Tokens& tokens, size_t at) const;
  // The same, down to plain C++.
  std::optional<Expansion> expand_fully(const Tokens& tokens, size_t at) const;
  bool names_itself(std::string_view macro) const;
  // The argument of this use that is `name`, if the macro only puts it in front of a "(", and once.
  std::optional<size_t> declarator_argument(const Tokens& tokens, size_t at, std::string_view name) const;

 private:
  std::string expanded(std::string_view text, std::vector<std::string_view> active) const;
  std::optional<Expansion> substitute(const Tokens& tokens, size_t at,
                                      const std::vector<std::string_view>& active) const;

  const MacroTable& table_;
  size_t position_;
};

}  // namespace kernfit

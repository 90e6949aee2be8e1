#pragma once

#include <memory>

#include "search/declaration.h"

namespace kernfit {

// A file's text while it is edited. Each change makes earlier indexes of tokens stale.
class SourceFile {
 public:
  explicit SourceFile(std::string text) { set(std::move(text)); }

  const std::string& text() const { return *text_; }
  const Tokens& tokens() const { return *tokens_; }
  // The macros that have been written out.
  const std::vector<std::string>& expanded() const { return expanded_; }

  // Writes out the macros that hide the definition. Throws unless its line has just one.
  Declaration definition(const Definition& function, const Macros& macros);
  // The use of a macro on the function's line that spells its name.
  std::optional<size_t> defining_macro(const Definition& function, const Macros& macros) const;

  // These keep every line at its number, unless `text` has a line end.
  void insert(size_t offset, std::string_view text);
  void replace(TokenRange range, std::string_view text);
  void expand(size_t macro, const Macros& macros);

  std::string_view line_end() const;
  // What precedes the token on its line, if that is blank.
  std::optional<std::string> indentation(size_t at) const;

 private:
  void set(std::string text);

  std::unique_ptr<const std::string> text_;  // The tokens point into it.
  std::optional<Tokens> tokens_;
  std::vector<std::string> expanded_;
};

}  // namespace kernfit

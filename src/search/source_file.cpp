#include "search/source_file.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t most_expansions = 256;

}  // namespace

void SourceFile::set(std::string text) {
  text_ = std::make_unique<const std::string>(std::move(text));
  tokens_.emplace(*text_);
}

std::optional<size_t> SourceFile::defining_macro(const Definition& function, const Macros& macros) const {
  const std::string name = formatted(" {} ", is_lambda(function.name) ? "[" : spelled_name(function.name));
  for (size_t at = 0; at < tokens().size() && tokens()[at].line <= function.line; ++at) {
    if (tokens()[at].line == function.line && macros.expand_once(tokens(), at) &&
        leads_to(tokens(), at, macros, name))
      return at;
  }
  return std::nullopt;
}

Declaration SourceFile::definition(const Definition& function, const Macros& macros) {
  const std::string place = formatted("{}:{}", display_path(function.file), function.line);
  while (true) {
    const std::vector<Declaration> found = find_definitions(tokens(), macros, function);
    if (found.size() == 1) return found.front();
    if (!found.empty())
      fail("{} defines several functions like {}. Give each its own line", place, function.name.brief());
    const std::optional<size_t> macro = defining_macro(function, macros);
    if (!macro) fail("{} has no definition of it to edit; the compiler may have made it", place);
    expand(*macro, macros);
  }
}

void SourceFile::insert(size_t offset, std::string_view text) {
  set(std::string(*text_).insert(offset, text));
}

void SourceFile::replace(TokenRange range, std::string_view text) {
  const size_t begin = tokens()[range.first].offset;
  size_t end = tokens()[range.last - 1].end();
  if (text.empty() && text_->compare(end, 1, " ") == 0) ++end;
  std::string replacement(text);
  for (size_t at = begin; at < end; ++at) {
    if ((*text_)[at] == '\n') replacement += line_end();
  }
  set(std::string(*text_).replace(begin, end - begin, replacement));
}

void SourceFile::expand(size_t macro, const Macros& macros) {
  if (expanded_.size() == most_expansions) fail("the macro {} never comes to an end", tokens()[macro].text);
  const Expansion expansion = *macros.expand_once(tokens(), macro);
  // Written out, a macro that names itself would be expanded once more.
  if (macros.names_itself(tokens()[macro].text) || expansion.text.size() > Macros::longest_expansion)
    fail("the macro {} names itself or is too long, so it cannot be written out", tokens()[macro].text);
  expanded_.emplace_back(tokens()[macro].text);
  replace({macro, expansion.last}, expansion.text);
}

std::string_view SourceFile::line_end() const { return contains(*text_, "\r\n") ? "\r\n" : "\n"; }

std::optional<std::string> SourceFile::indentation(size_t at) const {
  const size_t offset = tokens()[at].offset;
  const size_t start = text_->rfind('\n', offset) + 1;
  std::string blank = text_->substr(start, offset - start);
  return trimmed(blank).empty() ? std::optional(std::move(blank)) : std::nullopt;
}

}  // namespace kernfit

#include "search/tokens.h"

#include <algorithm>
#include <utility>

#include "support/text.h"

namespace kernfit {
namespace {

size_t past(std::string_view text, std::string_view closer, size_t from) {
  const size_t at = text.find(closer, from);
  return at == std::string_view::npos ? text.size() : at + closer.size();
}

size_t splice_size(std::string_view text) {
  if (text.starts_with("\\\n")) return 2;
  return text.starts_with("\\\r\n") ? 3 : 0;
}

size_t line_size(std::string_view text, bool with_comments) {
  size_t at = 0;
  while (at < text.size() && text[at] != '\n' && !text.substr(at).starts_with("\r\n")) {
    const bool comment = with_comments && text.substr(at).starts_with("/*");
    at = comment ? past(text, "*/", at + 2) : at + std::max<size_t>(splice_size(text.substr(at)), 1);
  }
  return at;
}

size_t blank_size(std::string_view text) {
  if (text.starts_with("//")) return line_size(text, false);
  if (text.starts_with("/*")) return past(text, "*/", 2);
  if (text.starts_with("\xef\xbb\xbf")) return 3;
  return static_cast<unsigned char>(text.front()) <= ' ' ? 1 : splice_size(text);
}

// A quote that its line does not close, as in the prose of an "#if 0", is one character.
size_t quoted_size(std::string_view text) {
  for (size_t at = 1; at < text.size() && text[at] != '\n'; ++at) {
    if (text[at] == text.front()) return at + 1;
    if (text[at] == '\\') at += std::max<size_t>(splice_size(text.substr(at)), 2) - 1;
  }
  return 1;
}

bool in_word(char c) { return is_word(c) || static_cast<unsigned char>(c) >= 0x80; }

size_t token_size(std::string_view text) {
  if (text.front() == '"' || text.front() == '\'') return quoted_size(text);
  if (text.starts_with("::") || text.starts_with("->") || text.starts_with("##")) return 2;
  const bool number = is_digit(text.front());
  size_t size = 0;
  while (size < text.size() && (in_word(text[size]) || (number && (text[size] == '.' || text[size] == '\''))))
    ++size;
  if (text.substr(size).starts_with('"') && is_one_of(text.substr(0, size), " R LR uR UR u8R ")) {
    const size_t open = past(text, "(", size);
    return past(text, ")" + std::string(text.substr(size + 1, open - size - 2)) + '"', open);
  }
  return std::max<size_t>(size, 1);
}

}  // namespace

bool is_one_of(std::string_view word, std::string_view list) {
  for (size_t at = list.find(word, 1); !word.empty() && at != std::string_view::npos;
       at = list.find(word, at + 1)) {
    if (list[at - 1] == ' ' && list.substr(at + word.size()).starts_with(' ')) return true;
  }
  return false;
}

bool Token::is_name() const {
  return !text.empty() && in_word(text.front()) && !is_digit(text.front()) && in_word(text.back());
}

Tokens::Tokens(std::string_view text, bool directives) : beyond_{.offset = text.size()} {
  int line = 1;
  for (size_t at = 0; at < text.size();) {
    const std::string_view rest = text.substr(at);
    size_t size = blank_size(rest);
    if (size == 0) {
      size = directives && rest.front() == '#' ? line_size(rest, true) : token_size(rest);
      tokens_.push_back({rest.substr(0, size), at, line, tokens_.size()});
    }
    line += static_cast<int>(std::ranges::count(rest.substr(0, size), '\n'));
    at += size;
  }
  pair_brackets();
}

// Each branch of an #if starts from the brackets that were open before it.
void Tokens::pair_brackets() {
  std::vector<size_t> open;
  std::vector<std::vector<size_t>> before_branches;
  for (size_t i = 0; i < size(); ++i) {
    Token& token = tokens_[i];
    if (token.is_directive()) {
      const std::string_view directive = trimmed(token.text.substr(1));
      if (directive.starts_with("if")) before_branches.push_back(open);
      if (before_branches.empty()) continue;
      if (directive.starts_with("el")) open = before_branches.back();
      if (directive.starts_with("endif")) before_branches.pop_back();
    } else if (token.opens()) {
      open.push_back(i);
    } else if (is_one_of(token.text, " ) ] } ") && !open.empty()) {
      token.partner = open.back();
      tokens_[open.back()].partner = i;
      open.pop_back();
    }
  }
}

size_t Tokens::after(size_t index) const { return std::max(index, (*this)[index].partner) + 1; }

size_t Tokens::after_angles(size_t index) const {
  int depth = 0;
  for (size_t at = index; at < size() && tokens_[at].text != ";"; at = after(at)) {
    depth += static_cast<int>(tokens_[at].text == "<") - static_cast<int>(tokens_[at].text == ">");
    if (depth == 0) return at + 1;
  }
  return index + 1;
}

std::vector<TokenRange> Tokens::list(size_t open, bool angles) const {
  std::vector<TokenRange> parts;
  const size_t close = (*this)[open].partner;
  size_t first = open + 1;
  for (size_t at = first; at < close;) {
    const std::string_view text = tokens_[at].text;
    if (text == ",") parts.push_back({std::exchange(first, at + 1), at});
    at = angles && text == "<" ? after_angles(at) : (angles || text == "(" ? after(at) : at + 1);
  }
  if (first < close || !parts.empty()) parts.push_back({first, close});
  return parts;
}

std::string Tokens::spelling(TokenRange range) const {
  std::string text;
  for (size_t at = range.first; at < std::min(range.last, size()); ++at) {
    if (at > range.first && tokens_[at - 1].end() != tokens_[at].offset) text += ' ';
    text += tokens_[at].text;
  }
  return text;
}

bool Tokens::has(TokenRange range, std::string_view text) const {
  for (size_t at = range.first; at < std::min(range.last, size()); ++at) {
    if (tokens_[at].text == text) return true;
  }
  return false;
}

}  // namespace kernfit

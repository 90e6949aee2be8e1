// Just enough of C++'s lexical rules to find one's way around a declaration.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kernfit {

struct Token {
  // A word, a number, a literal, a whole directive, "::", "->", "##" or one other character.
  std::string_view text;
  size_t offset = 0;
  int line = 0;
  size_t partner = 0;  // The other bracket's index, or its own.

  size_t end() const { return offset + text.size(); }
  bool is_name() const;
  bool is_directive() const { return text.size() > 2 && text.front() == '#'; }
  bool opens() const { return text == "(" || text == "[" || text == "{"; }
};

// Indexes from `first` up to, and without, `last`.
struct TokenRange {
  size_t first = 0;
  size_t last = 0;
};

class Tokens {
 public:
  // The text must outlive this. In a macro's body a "#" starts no directive.
  explicit Tokens(std::string_view text, bool directives = true);

  size_t size() const { return tokens_.size(); }
  // An empty token for an index beyond either end.
  const Token& operator[](size_t index) const { return index < size() ? tokens_[index] : beyond_; }
  auto begin() const { return tokens_.begin(); }
  auto end() const { return tokens_.end(); }

  // The next index, past all that a bracket encloses.
  size_t after(size_t index) const;
  // Past the ">" that matches the "<" at `index`.
  size_t after_angles(size_t index) const;
  // The parts between the commas of a bracket. With `angles`, a comma within "<>" divides nothing.
  std::vector<TokenRange> list(size_t open, bool angles) const;
  // On one line, without comments.
  std::string spelling(TokenRange range) const;
  bool has(TokenRange range, std::string_view text) const;

 private:
  void pair_brackets();

  std::vector<Token> tokens_;
  Token beyond_;
};

// `list` has a space on both sides of each word.
bool is_one_of(std::string_view word, std::string_view list);

}  // namespace kernfit

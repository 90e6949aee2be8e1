#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kernfit {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_word(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
}
constexpr bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
// Removes `prefix` from the front of `text`, if it is there.
constexpr bool consume(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

// Much faster than `find` in a long text where the first character is common.
size_t find_text(std::string_view text, std::string_view part);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replaced(std::string_view text, std::string_view from, std::string_view to);
std::string lowercase(std::string_view text);
// At most `width` bytes, with the middle left out.
std::string elided(std::string_view text, size_t width);
// The whole of `text` as an integer; base 0 also takes "0x".
std::optional<int64_t> to_integer(std::string_view text, unsigned base = 10);
// Replaces bytes that are not UTF-8.
std::string valid_utf8(std::string_view text);
// The few `candidates` that `text` is most likely a misspelling of.
std::vector<std::string> near_matches(std::string_view text, const std::vector<std::string>& candidates);
// " Did you mean a or b?", or nothing.
std::string suggestion(std::string_view text, const std::vector<std::string>& candidates);

}  // namespace kernfit

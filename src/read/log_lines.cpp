#include "read/log_lines.h"

#include <llvm/Support/ConvertUTF.h>
#include <llvm/Support/Endian.h>

#include <algorithm>
#include <array>
#include <vector>

#include "support/text.h"

namespace kernfit {
namespace {

constexpr std::string_view little_endian_mark = "\xff\xfe";
constexpr std::string_view big_endian_mark = "\xfe\xff";

constexpr auto plain_spellings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\t", " "},
    {{"\0", 1}, ""},  // NVRTC's log buffer ends in one.
    {"\xef\xbb\xbf", ""},
    {"\xc2\xa0", " "},
    {"\xe2\x80\x98", "'"},
    {"\xe2\x80\x99", "'"},
    {"&#39;", "'"},
    {"&#x27;", "'"},
    {"&nbsp;", " "},
    {"&gt;", ">"},
    {"&lt;", "<"},
});

constexpr bool may_need_cleaning(char c) { return static_cast<signed char>(c) < ' ' || c == '&'; }

bool needs_cleaning(std::string_view line) {
  uint8_t found = 0;  // With no early exit, the loop is vectorised.
  for (const char c : line) found |= static_cast<uint8_t>(may_need_cleaning(c));
  return found != 0;
}

void clean(std::string_view line, std::string& out) {
  out.clear();
  const auto take_until = [&](auto stop) {
    const std::string_view part(line.begin(), std::ranges::find_if(line, stop));
    line.remove_prefix(part.size());
    return part;
  };
  while (true) {
    out += take_until([](char c) { return may_need_cleaning(c); });
    if (line.empty()) return;
    if (consume(line, "\x1b[")) {
      take_until([](char c) { return c >= '@'; });
      line.remove_prefix(std::min<size_t>(line.size(), 1));
      continue;
    }
    const auto known =
        std::ranges::find_if(plain_spellings, [&](const auto& pair) { return line.starts_with(pair.first); });
    const bool found = known != plain_spellings.end();
    out += found ? known->second : line.substr(0, 1);
    line.remove_prefix(found ? known->first.size() : 1);
  }
}

}  // namespace

bool looks_like_text(std::string_view head) {
  if (head.starts_with(little_endian_mark) || head.starts_with(big_endian_mark)) return true;
  head = head.substr(0, log_head_size);
  // A log may hold a stray NUL or two; compressed data has 3% of these bytes, and headers far more.
  const auto control = std::ranges::count_if(head, [](char c) { return static_cast<uint8_t>(c) < '\b'; });
  return static_cast<size_t>(control) <= 2 + head.size() / 100;
}

void LogLines::feed(std::string_view bytes) {
  if (encoding_ == Encoding::utf8) return split(bytes);
  undecoded_ += bytes;
  if (encoding_ == Encoding::undecided) {
    if (undecoded_.size() < 2) return;
    encoding_ = undecoded_.starts_with(little_endian_mark) ? Encoding::utf16_little
                : undecoded_.starts_with(big_endian_mark)  ? Encoding::utf16_big
                                                           : Encoding::utf8;
  }
  if (encoding_ == Encoding::utf8) return split(undecoded_);
  decode_utf16();
}

void LogLines::finish() {
  if (!held_.empty()) emit(held_, false);
}

void LogLines::decode_utf16() {
  const auto order = encoding_ == Encoding::utf16_big ? llvm::endianness::big : llvm::endianness::little;
  std::vector<llvm::UTF16> units(undecoded_.size() / 2);
  for (size_t i = 0; i < units.size(); ++i)
    units[i] = llvm::support::endian::read16(&undecoded_[2 * i], order);
  std::vector<llvm::UTF8> text(units.size() * 3);
  const llvm::UTF16* from = units.data();
  llvm::UTF8* to = text.data();
  // It stops before half a surrogate pair, which then waits for the next piece.
  llvm::ConvertUTF16toUTF8(&from, from + units.size(), &to, to + text.size(), llvm::lenientConversion);
  undecoded_.erase(0, 2 * static_cast<size_t>(from - units.data()));
  split({reinterpret_cast<const char*>(text.data()), static_cast<size_t>(to - text.data())});
}

void LogLines::split(std::string_view text) {
  size_t start = 0;
  size_t next_feed = text.find('\n');
  size_t next_return = text.find('\r');
  for (size_t end = 0; (end = std::min(next_feed, next_return)) != std::string_view::npos;) {
    std::string_view line = text.substr(start, end - start);
    if (!held_.empty()) {
      hold(line);
      line = held_;
    }
    if (!line.empty()) emit(line.substr(0, longest_log_line), line.size() < longest_log_line);
    held_.clear();
    start = end + 1;
    (end == next_feed ? next_feed : next_return) = text.find(text[end], start);
  }
  hold(text.substr(start));
}

void LogLines::hold(std::string_view part) { held_ += part.substr(0, longest_log_line - held_.size()); }

void LogLines::emit(std::string_view line, bool whole) {
  if (needs_cleaning(line)) {
    clean(line, cleaned_);
    line = cleaned_;
  }
  while (line.ends_with(' ')) line.remove_suffix(1);
  take_({line, whole});
}

}  // namespace kernfit

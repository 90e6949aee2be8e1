#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace kernfit {

// Of a longer line, only this many bytes are read.
constexpr size_t longest_log_line = size_t{1} << 20;
// How much of an input `looks_like_text` needs.
constexpr size_t log_head_size = 4096;

struct LogLine {
  std::string_view text;
  bool whole = true;  // Its end was seen, so that a term which it lacks was really not printed.
};

bool looks_like_text(std::string_view head);

// Cuts bytes, in pieces of any size, into UTF-8 lines without colours or a web page's typography.
class LogLines {
 public:
  explicit LogLines(std::function<void(LogLine)> take) : take_(std::move(take)) {}

  void feed(std::string_view bytes);
  void finish();

 private:
  enum class Encoding : uint8_t { undecided, utf8, utf16_little, utf16_big };

  void decode_utf16();
  void split(std::string_view text);
  void hold(std::string_view part);
  void emit(std::string_view line, bool whole);

  std::function<void(LogLine)> take_;
  Encoding encoding_ = Encoding::undecided;
  std::string undecoded_;
  std::string held_;  // The start of a line that the next piece continues.
  std::string cleaned_;
};

}  // namespace kernfit

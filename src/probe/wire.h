// Records as lines of text: a tag, then tab-separated fields. A list is its length and then its items.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <vector>

// Lists a record's members once, for both directions.
#define KERNFIT_FIELDS(...)                       \
  auto fields() { return std::tie(__VA_ARGS__); } \
  auto fields() const { return std::tie(__VA_ARGS__); }

namespace kernfit::protocol {

template <class T>
void put(std::string& line, const T& value) {
  if constexpr (requires { value.fields(); }) {
    std::apply([&](const auto&... field) { (put(line, field), ...); }, value.fields());
  } else if constexpr (std::is_same_v<T, std::string>) {
    line += '\t';
    for (const char c : value) line += c == '\t' || c == '\n' ? ' ' : c;
  } else if constexpr (requires { value.begin(); }) {
    put(line, value.size());
    for (const auto& item : value) put(line, item);
  } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
    put(line, static_cast<int>(value));
  } else {
    std::array<char, 32> digits{'\t'};
    line.append(digits.data(), std::to_chars(digits.data() + 1, digits.data() + digits.size(), value).ptr);
  }
}

inline void require_whole(bool whole) {
  if (!whole) throw std::runtime_error("a record from the GPU side is damaged, or is from another version");
}

inline std::string_view next_field(std::string_view& line) {
  require_whole(line.starts_with('\t'));
  const std::string_view field = line.substr(1, line.find('\t', 1) - 1);
  line.remove_prefix(field.size() + 1);
  return field;
}

template <class T>
void take(std::string_view& line, T& value) {
  if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... field) { (take(line, field), ...); }, value.fields());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = next_field(line);
  } else if constexpr (requires { value.begin(); }) {
    size_t size = 0;
    take(line, size);
    require_whole(size <= line.size());
    if constexpr (requires { value.resize(size); }) value.resize(size);
    for (auto& item : value) take(line, item);
  } else if constexpr (std::is_enum_v<T> || std::is_same_v<T, bool>) {
    int number = 0;
    take(line, number);
    value = static_cast<T>(number);
  } else {
    const std::string_view field = next_field(line);
    const char* end = field.data() + field.size();
    const std::from_chars_result result = std::from_chars(field.data(), end, value);
    require_whole(result.ec == std::errc() && result.ptr == end);
  }
}

template <class Record>
std::string line_of(const Record& record) {
  std::string line(Record::tag);
  put(line, record);
  return line + '\n';
}

// A last line without its end is from a process that died while writing, and is left out.
template <class Record>
std::vector<Record> records_in(std::string_view text) {
  std::vector<Record> records;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos; text.remove_prefix(end + 1)) {
    std::string_view line = text.substr(0, end);
    if (line.substr(0, line.find('\t')) != Record::tag) continue;
    line.remove_prefix(Record::tag.size());
    take(line, records.emplace_back());
    require_whole(line.empty());
  }
  return records;
}

}  // namespace kernfit::protocol

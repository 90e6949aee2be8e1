#include "read/ptx_debug.h"

#include <algorithm>
#include <unordered_map>
#include <vector>

#include "support/text.h"

namespace kernfit {
namespace {

using Labels = std::unordered_map<std::string_view, uint64_t>;

// A value in a section.
struct Data {
  std::string* section;
  size_t offset;
  size_t bytes;
  std::string_view expression;
};

// Numbers and labels, joined by "+" and "-". The name of a section stands for its start.
uint64_t value_of(std::string_view expression, const Labels& labels) {
  uint64_t sum = 0;
  while (!expression.empty()) {
    const bool negative = consume(expression, "-");
    consume(expression, "+");
    const std::string_view term = expression.substr(0, expression.find_first_of("+-"));
    expression.remove_prefix(term.size());
    const auto label = labels.find(trimmed(term));
    const uint64_t value = label != labels.end()
                               ? label->second
                               : static_cast<uint64_t>(to_integer(trimmed(term), 0).value_or(0));
    sum += negative ? -value : value;
  }
  return sum;
}

void store(const Data& data, uint64_t value) {
  for (size_t i = 0; i < data.bytes; ++i)
    (*data.section)[data.offset + i] = static_cast<char>(value >> (8 * i));
}

// The string that starts `text`, where a byte may be written as three octal digits.
std::string unquoted(std::string_view text) {
  constexpr unsigned octal = 8;
  std::string bytes;
  for (consume(text, "\""); !text.empty() && text.front() != '"'; text.remove_prefix(1)) {
    const bool escaped = text.size() > 1 && consume(text, "\\");
    const std::optional<int64_t> code =
        escaped && text.size() > 2 ? to_integer(text.substr(0, 3), octal) : std::nullopt;
    bytes += code ? static_cast<char>(*code) : text.front();
    if (code) text.remove_prefix(2);
  }
  return bytes;
}

// Takes the first word off the line.
std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  line = trimmed(line.substr(word.size()));
  return word;
}

}  // namespace

PtxDebug read_ptx_debug(std::string_view ptx) {
  PtxDebug debug;
  Labels labels;
  std::vector<Data> with_labels;  // One may come after its use.
  std::string* section = nullptr;
  for (const std::string_view line : split(ptx, '\n')) {
    std::string_view rest = trimmed(line);
    const std::string_view word = take_word(rest);
    if (word == ".file") {
      const auto number = static_cast<uint64_t>(to_integer(take_word(rest)).value_or(0));
      debug.files[number] = unquoted(rest);
    } else if (word == ".section") {
      section = &debug.sections[std::string(take_word(rest))];
      if (rest.ends_with('}')) section = nullptr;
    } else if (section == nullptr) {
      if (word != ".loc") debug.code.append(line).push_back('\0');
    } else if (word == "}") {
      section = nullptr;
    } else if (word.ends_with(':')) {
      labels[word.substr(0, word.size() - 1)] = section->size();
    } else if (word.starts_with(".b")) {
      const auto bytes =
          static_cast<size_t>(std::clamp<int64_t>(to_integer(word.substr(2)).value_or(0) / 8, 0, 8));
      for (const std::string_view expression : split(rest.substr(0, rest.find("//")), ',')) {
        const Data data{section, section->size(), bytes, expression};
        section->append(bytes, '\0');
        if (const std::optional<int64_t> number = to_integer(expression, 0)) {
          store(data, static_cast<uint64_t>(*number));
        } else {
          with_labels.push_back(data);
        }
      }
    }
  }
  for (const Data& data : with_labels) store(data, value_of(data.expression, labels));
  return debug;
}

}  // namespace kernfit

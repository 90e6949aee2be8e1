#include "read/ptx_text.h"

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

// The name in ".visible .func (.param .b32 result) name(", or nothing.
std::string_view declared_function(std::string_view line) {
  if (!line.starts_with('.') || (!contains(line, ".entry ") && !contains(line, ".func "))) return {};
  if (line.ends_with("()")) line.remove_suffix(1);
  if (line.ends_with('(')) line.remove_suffix(1);
  return line.substr(line.find_last_of(" \t)") + 1);
}

// What is listed in ".global .align 8 .u64 _ZTV4Disc[3] = {0, 0, _ZN4Disc4areaEi};"
std::vector<std::string_view> vtable_entries(std::string_view line) {
  if (!line.starts_with('.') || !line.ends_with("};") || !contains(line, ".u64 _ZTV")) return {};
  line.remove_suffix(2);
  return split(line.substr(line.find('{') + 1), ',');
}

void add_word(PtxStatement& statement, std::string_view word, int line) {
  if (word.empty() || word.starts_with('@')) return;
  if (statement.operation.empty()) {
    statement.operation = word;
    statement.first_line = line;
  } else {
    statement.operands.push_back(word);
  }
  statement.last_line = line;
}

}  // namespace

PtxText::PtxText(Bytes section) : lines_(split(section, '\0')) {
  std::string_view function;
  for (size_t i = 0; i < lines_.size(); ++i) {
    for (const std::string_view entry : vtable_entries(lines_[i])) vtable_entries_.insert(trimmed(entry));
    if (const std::string_view name = declared_function(lines_[i]); !name.empty()) function = name;
    if (function.empty() || !lines_[i].starts_with('{')) continue;
    bodies_.emplace(function, i);
    function = {};
  }
}

std::optional<std::vector<PtxStatement>> PtxText::body_of(std::string_view function) const {
  const auto found = bodies_.find(function);
  if (found == bodies_.end()) return std::nullopt;
  std::vector<PtxStatement> statements(1);
  int depth = 0;
  for (size_t i = found->second; i < lines_.size(); ++i) {
    for (std::string_view rest = lines_[i].substr(0, lines_[i].find("//")); !rest.empty();) {
      const size_t end = std::min(rest.find_first_of(" \t,;()[]{}"), rest.size());
      const char separator = end < rest.size() ? rest[end] : ' ';
      add_word(statements.back(), rest.substr(0, end), static_cast<int>(i + 1));
      if (separator == ';' || statements.back().operation.ends_with(':')) statements.emplace_back();
      if (separator == '{') ++depth;
      if (separator == '}' && --depth == 0) return statements;
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  }
  return std::nullopt;
}

}  // namespace kernfit

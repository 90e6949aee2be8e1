#include "read/ptx_text.h"

#include <re2/re2.h>

#include <algorithm>

#include "support/format.h"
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

// What is listed in ".global .align 8 .u64 _ZTV4Disc[3] = {0, 0, _ZN4Disc4areaEi};", or the one value.
std::vector<std::string_view> first_values(std::string_view line) {
  const size_t equals =
      line.starts_with('.') && line.ends_with(';') ? line.find(" = ") : std::string_view::npos;
  if (equals == std::string_view::npos || !contains(line.substr(0, equals), ".u64 ")) return {};
  line = line.substr(0, line.size() - 1).substr(equals + 3);
  if (consume(line, "{") && line.ends_with('}')) line.remove_suffix(1);
  std::vector<std::string_view> values = split(line, ',');
  std::ranges::transform(values, values.begin(), trimmed);
  return values;
}

// From "(.param .b32 a) f(.param .b64 b, .param .align 4 .b8 c[12])". A function may omit the first list.
std::string prototype_in(std::string_view text) {
  static const RE2 item(R"((\()|(\))|\.[bsuf](\d{1,3})\b[^,()[]*(?:\[(\d{1,9})\])?)", RE2::Latin1);
  std::string prototype;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string open, close, bits, count;
       RE2::FindAndConsume(&rest, item, &open, &close, &bits, &count);) {
    prototype += open + close;
    if (!bits.empty())
      append(prototype, "{},", to_integer(bits).value_or(0) / 8 * to_integer(count).value_or(1));
  }
  return std::ranges::count(prototype, '(') < 2 ? "()" + prototype : prototype;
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
  size_t named_at = 0;
  Definition* current = nullptr;
  for (size_t i = 0; i < lines_.size(); ++i) {
    if (contains(lines_[i], ".u64 _ZTV"))
      std::ranges::copy(first_values(lines_[i]), std::inserter(vtable_entries_, vtable_entries_.end()));
    if (const std::string_view name = declared_function(lines_[i]); !name.empty()) {
      function = name;
      named_at = i;
      functions_[name] = contains(lines_[i], ".entry ");
    }
    if (current != nullptr && contains(lines_[i], ".callprototype")) current->call_prototypes.push_back(i);
    if (function.empty() || !lines_[i].starts_with('{')) continue;
    current = &definitions_.emplace(function, Definition{named_at, i, {}}).first->second;
    function = {};
  }
}

std::vector<std::string_view> PtxText::functions_in_tables() const {
  std::vector<std::string_view> found;
  for (const std::string_view line : lines_) {
    std::ranges::copy_if(first_values(line), std::back_inserter(found),
                         [&](std::string_view value) { return functions_.contains(value); });
  }
  return found;
}

const PtxText::Definition* PtxText::find(std::string_view function) const {
  auto found = definitions_.find(function);
  if (found == definitions_.end())
    found = definitions_.find(function.substr(0, function.rfind('$')));  // A clone that ptxas made.
  return found == definitions_.end() ? nullptr : &found->second;
}

std::optional<PtxText::Prototypes> PtxText::prototypes_of(std::string_view function) const {
  const Definition* definition = find(function);
  if (definition == nullptr) return std::nullopt;
  std::string head;
  for (size_t i = definition->name; i < definition->brace; ++i) head += lines_[i];
  Prototypes prototypes{prototype_in(head), {}};
  for (const size_t i : definition->call_prototypes) prototypes.called.push_back(prototype_in(lines_[i]));
  return prototypes;
}

std::optional<std::vector<PtxStatement>> PtxText::body_of(std::string_view function) const {
  const Definition* definition = find(function);
  if (definition == nullptr) return std::nullopt;
  std::vector<PtxStatement> statements(1);
  int depth = 0;
  for (size_t i = definition->brace; i < lines_.size(); ++i) {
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

#include "search/body.h"

namespace kernfit {
namespace {

constexpr std::string_view scalar_types =
    " int unsigned long short char bool float double size_t ptrdiff_t uint int8_t int16_t int32_t int64_t "
    "uint8_t"
    " uint16_t uint32_t uint64_t half __half cudaTextureObject_t cudaSurfaceObject_t ";

// "name[0] = 31; name[1] = 28;", from `at` on.
std::vector<TokenRange> fills_at(const Tokens& tokens, size_t at, std::string_view name) {
  std::vector<TokenRange> fills;
  while (tokens[at].text == name && tokens[at + 1].text == "[" &&
         tokens[at + 2].text == std::to_string(fills.size()) && tokens[at + 3].text == "]" &&
         tokens[at + 4].text == "=") {
    size_t last = at + 5;
    for (; tokens[last].text != ";"; ++last) {
      const Token& token = tokens[last];
      if (last == tokens.size() || token.is_directive() || token.text == "," ||
          (token.is_name() && !is_one_of(token.text, " true false ")))
        return {};
    }
    while (tokens[last].text == ";") ++last;
    fills.push_back({at, last});
    at = last;
  }
  return fills;
}

// With the "[" of an array at `bracket`.
std::optional<LocalTable> table_at(const Tokens& tokens, size_t bracket) {
  size_t values = bracket;
  while (tokens[values].text == "[") values = tokens.after(values);
  if (tokens[values].text == "=") ++values;
  LocalTable table{.first = bracket - 1, .name = bracket - 1, .end = values};
  if (tokens[values].text == ";") table.fills = fills_at(tokens, values + 1, tokens[table.name].text);
  const bool has_list = tokens[values].text == "{" && tokens[tokens.after(values)].text == ";";
  if ((!has_list && table.fills.size() < 2) || !tokens[table.name].is_name()) return std::nullopt;
  while (tokens[table.first - 1].is_name() || tokens[table.first - 1].text == "::") --table.first;
  const TokenRange type{table.first, table.name};
  const Token& previous = tokens[table.first - 1];
  if (table.first == table.name || !(is_one_of(previous.text, " ; { } ") || previous.is_directive()) ||
      tokens.has(type, "static") || tokens.has(type, "__shared__"))
    return std::nullopt;
  if (!has_list) return table;
  table.is_const = tokens.has(type, "const") || tokens.has(type, "constexpr");
  // "= {0}" clears an array that is about to be written.
  if (!table.is_const && !tokens.has({values, tokens.after(values)}, ",")) return std::nullopt;
  for (size_t at = values; !table.is_const && at < tokens.after(values); ++at) {
    if (tokens[at].is_name()) return std::nullopt;
  }
  return table;
}

}  // namespace

std::vector<size_t> find_loops(const Tokens& tokens, const Declaration& function) {
  std::vector<size_t> loops;
  for (size_t at = function.end; at < tokens.after(function.end); ++at) {
    const bool ends_do = tokens[at].text == "while" && tokens[at - 1].text == "}" &&
                         tokens[tokens[at - 1].partner - 1].text == "do";
    if (is_one_of(tokens[at].text, " for while do ") && !ends_do) loops.push_back(at);
  }
  return loops;
}

std::vector<LocalTable> find_tables(const Tokens& tokens, const Declaration& function) {
  std::vector<LocalTable> tables;
  for (size_t at = function.end; at < tokens.after(function.end); ++at) {
    if (const auto table = tokens[at].text == "[" ? table_at(tokens, at) : std::nullopt)
      tables.push_back(*table);
  }
  return tables;
}

bool may_be_copied(const Tokens& tokens, TokenRange parameter) {
  for (size_t at = parameter.first; at < parameter.last && tokens[at].text != "=";) {
    if (is_one_of(tokens[at].text, " * & [ . void __grid_constant__ ") ||
        is_one_of(tokens[at].text, scalar_types))
      return false;
    at = tokens[at].text == "<" ? tokens.after_angles(at) : at + 1;
  }
  return true;
}

std::string parameter_name(const Tokens& tokens, TokenRange parameter) {
  size_t last = parameter.first;
  while (last + 1 < parameter.last && tokens[last + 1].text != "=") ++last;
  return std::string(tokens[last].text);
}

}  // namespace kernfit

#include "search/macros.h"

#include <algorithm>

#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

constexpr std::string_view keywords =
    " __device__ __host__ __global__ __forceinline__ __noinline__ __inline_hint__ __launch_bounds__ "
    "__maxnreg__"
    " __grid_constant__ __shared__ __constant__ __restrict__ __align__ __cluster_dims__ ";
constexpr size_t deepest_expansion = 32;

struct Macro {
  explicit Macro(std::string_view definition)
      : tokens(definition, false), takes_arguments(definition.starts_with('(')) {
    if (!takes_arguments) return;
    body = tokens.after(0);
    for (const TokenRange part : tokens.list(0, false)) {
      variadic = tokens[part.last - 1].text == ".";
      parameters.push_back(tokens[part.first].is_name() ? tokens[part.first].text : "__VA_ARGS__");
    }
  }

  Tokens tokens;
  bool takes_arguments;
  bool variadic = false;
  size_t body = 0;
  std::vector<std::string_view> parameters;
};

std::string stringized(std::string_view text) {
  return '"' + replaced(replaced(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

}  // namespace

MacroTable::MacroTable(std::string_view output, const fs::path& folder) {
  std::unordered_map<std::string, std::map<int, size_t>*> files;
  std::map<int, size_t>* positions = nullptr;
  size_t count = 0;
  int number = 0;
  for (std::string_view line : split(output, '\n')) {
    ++number;
    if (!line.starts_with('#')) continue;
    if (const std::optional<LineMarker> marker = parse_line_marker(line)) {
      const auto [file, added] = files.try_emplace(marker->path);
      if (added && !marker->system) file->second = &positions_[real_path(folder / marker->path)];
      positions = file->second;
      number = marker->line - 1;
    } else if (const bool defines = consume(line, "#define "); defines || consume(line, "#undef ")) {
      const size_t name = std::min(line.find_first_of(" ("), line.size());
      definitions_[std::string(line.substr(0, name))].emplace_back(
          count++, defines ? std::optional<std::string>(line.substr(name)) : std::nullopt);
    }
    if (positions != nullptr) (*positions)[number + 1] = count;
  }
}

size_t MacroTable::position(const fs::path& file, int line) const {
  const auto positions = positions_.find(file);
  if (positions == positions_.end()) return SIZE_MAX;
  const auto next = positions->second.upper_bound(line);
  return next == positions->second.begin() ? SIZE_MAX : std::prev(next)->second;
}

std::optional<std::string_view> MacroTable::find(std::string_view name, size_t position) const {
  std::optional<std::string_view> latest;
  const auto known = definitions_.find(std::string(name));
  if (known == definitions_.end()) return latest;
  for (const auto& [at, definition] : known->second) {
    if (at < position) latest = definition;
  }
  return latest;
}

std::optional<Expansion> Macros::substitute(const Tokens& tokens, size_t at,
                                            const std::vector<std::string_view>& active) const {
  const std::string_view name = tokens[at].text;
  if (!tokens[at].is_name() || is_one_of(name, keywords) || std::ranges::count(active, name) != 0)
    return std::nullopt;
  const std::optional<std::string_view> definition = table_.find(name, position_);
  if (!definition) return std::nullopt;
  const Macro macro(*definition);
  if (macro.takes_arguments && tokens[at + 1].text != "(") return std::nullopt;
  Expansion result{.last = macro.takes_arguments ? tokens.after(at + 1) : at + 1};
  std::vector<TokenRange> arguments =
      macro.takes_arguments ? tokens.list(at + 1, false) : std::vector<TokenRange>();
  if (macro.variadic && arguments.size() > macro.parameters.size())
    arguments[macro.parameters.size() - 1].last = arguments.back().last;
  arguments.resize(macro.parameters.size());

  const Tokens& body = macro.tokens;
  for (size_t i = macro.body; i < body.size(); ++i) {
    const std::string_view before = body[i - 1].text;
    if (body[i].text == "##" || (body[i].text == "#" && macro.takes_arguments)) continue;
    std::string text(body[i].text);
    if (const auto parameter = std::ranges::find(macro.parameters, text);
        parameter != macro.parameters.end()) {
      text = tokens.spelling(arguments[static_cast<size_t>(parameter - macro.parameters.begin())]);
      // An argument stays as it was written unless another macro could paste or quote it.
      const bool passed_on = std::ranges::any_of(body, [&](const Token& token) {
        return token.is_name() && !is_one_of(token.text, keywords) &&
               table_.find(token.text, position_).value_or("").starts_with('(');
      });
      if (before == "#")
        text = stringized(text);
      else if (passed_on && before != "##" && body[i + 1].text != "##")
        text = expanded(text, active);
      if (text.empty() && before == "##" && result.text.ends_with(',')) result.text.pop_back();
    }
    if (!result.text.empty() && before != "##" && (before == "#" || body[i - 1].end() != body[i].offset))
      result.text += ' ';
    result.text += text;
  }
  return result;
}

std::string Macros::expanded(std::string_view text, std::vector<std::string_view> active) const {
  if (active.size() > deepest_expansion || text.size() > longest_expansion) return std::string(text);
  const Tokens tokens(text, false);
  std::string result;
  for (size_t at = 0; at < tokens.size() && result.size() <= longest_expansion;) {
    if (at > 0 && tokens[at - 1].end() != tokens[at].offset) result += ' ';
    const std::optional<Expansion> step = substitute(tokens, at, active);
    active.push_back(tokens[at].text);
    result += step ? expanded(step->text, active) : tokens[at].text;
    active.pop_back();
    at = step ? step->last : at + 1;
  }
  return result;
}

std::optional<Expansion> Macros::expand_once(const Tokens& tokens, size_t at) const {
  return substitute(tokens, at, {});
}

std::optional<Expansion> Macros::expand_fully(const Tokens& tokens, size_t at) const {
  std::optional<Expansion> result = expand_once(tokens, at);
  if (result) result->text = expanded(result->text, {tokens[at].text});
  return result;
}

bool Macros::names_itself(std::string_view macro) const {
  const Tokens body(table_.find(macro, position_).value_or(""), false);
  return body.has({0, body.size()}, macro);
}

std::optional<size_t> Macros::declarator_argument(const Tokens& tokens, size_t at,
                                                  std::string_view name) const {
  const Macro macro(table_.find(tokens[at].text, position_).value_or(""));
  const std::vector<TokenRange> arguments = tokens.list(at + 1, false);
  for (size_t i = 0; i < std::min(arguments.size(), macro.parameters.size()); ++i) {
    if (tokens.spelling(arguments[i]) != name) continue;
    std::vector<size_t> uses;
    for (size_t use = macro.body; use < macro.tokens.size(); ++use) {
      if (macro.tokens[use].text == macro.parameters[i]) uses.push_back(use);
    }
    if (uses.size() == 1 && macro.tokens[uses[0] - 1].text == "void" && macro.tokens[uses[0] + 1].text == "(")
      return arguments[i].first;
  }
  return std::nullopt;
}

}  // namespace kernfit

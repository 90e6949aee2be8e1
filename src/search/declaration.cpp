#include "search/declaration.h"

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

constexpr std::string_view execution_spaces = " __device__ __global__ ";

size_t before(const Tokens& tokens, size_t at) { return std::min(at - 1, tokens[at - 1].partner); }

// The word in front of the "::" that precedes `at`, past any template arguments.
size_t qualifier_before(const Tokens& tokens, size_t at) {
  at -= 2;
  for (int depth = 0; at < tokens.size() && (depth > 0 || tokens[at].text == ">"); --at) {
    depth += static_cast<int>(tokens[at].text == ">") - static_cast<int>(tokens[at].text == "<");
    at = std::min(at, tokens[at].partner);
  }
  return at;
}

size_t statement_start(const Tokens& tokens, size_t at, const Macros& macros) {
  while (at > 0 && !is_one_of(tokens[at - 1].text, " ; { } : ( ")) {
    const size_t previous = before(tokens, at);
    const size_t word = tokens[previous].text == "(" ? previous - 1 : previous;
    // A macro that makes whole declarations needs no semicolon after it.
    if (leads_to(tokens, word, macros, " ; { } ") && macros.expand_once(tokens, word)->last == at) break;
    at = previous;
  }
  return at;
}

// From after the parameters to the body, past qualifiers, a trailing type and initialisers.
std::optional<size_t> find_end(const Tokens& tokens, size_t at) {
  bool initialisers = false;
  bool type = false;
  for (; at < tokens.size(); at = tokens.after(at)) {
    const std::string_view text = tokens[at].text;
    initialisers |= text == ":";
    type |= text == "->" || text == "requires";
    const bool initialises = initialisers && (tokens[at - 1].is_name() || tokens[at - 1].text == ">");
    if (text == ";" || (text == "=" && !type) || (text == "{" && !initialises)) return at;
    const bool expected = initialisers || type || tokens[at].is_name() || tokens[at].is_directive() ||
                          is_one_of(text, " ( [ & ");
    if (!expected || is_one_of(text, " ) ] } ")) break;
  }
  return std::nullopt;
}

std::optional<Declaration> parse_at(const Tokens& tokens, size_t name, const Macros& macros) {
  Declaration found{
      .declarator = tokens[name - 1].text == "~" ? name - 1 : name, .name = name, .open = name + 1};
  if (tokens[name].text == "operator") {
    for (found.open = tokens.after(name + 1); found.open < tokens.size() && tokens[found.open].text != "(";)
      ++found.open;
  } else if (tokens[name + 1].text == "<") {
    found.open = tokens.after_angles(name + 1);
  } else if (tokens[name - 1].text == "(" && tokens[name + 1].text == ")") {
    found.declarator = name - 1;
    found.open = name + 2;
  }
  if (tokens[found.open].text != "(") return std::nullopt;
  while (tokens[found.declarator - 1].text == "::" &&
         tokens[qualifier_before(tokens, found.declarator)].is_name())
    found.declarator = qualifier_before(tokens, found.declarator);
  const std::string_view previous = tokens[found.declarator - 1].text;
  const bool labelled = is_one_of(tokens[found.declarator - 2].text, " public protected private ");
  const std::optional<size_t> end = find_end(tokens, tokens.after(found.open));
  if (!end || is_one_of(previous, " , . -> = ( return ") || (previous == ":" && !labelled))
    return std::nullopt;
  found.end = *end;
  for (size_t& at = found.first = statement_start(tokens, found.declarator, macros); at < found.declarator;) {
    if (tokens[at].text == "template") {
      if (tokens[at + 1].text != "<") {
        found.instantiates = true;
        break;
      }
      found.is_template = true;
      found.template_parameters = {at + 1, tokens.after_angles(at + 1)};
      at = std::min(found.template_parameters.last, found.declarator);
    } else if (tokens[at].is_directive() || tokens[at].text == "[") {
      at = tokens.after(at);
    } else if (tokens[at + 1].text.starts_with('"')) {
      at += 2;
    } else {
      break;
    }
  }
  return found;
}

std::optional<Declaration> parse_lambda(const Tokens& tokens, size_t bracket) {
  const Token& previous = tokens[bracket - 1];
  if ((previous.is_name() && previous.text != "return") || is_one_of(previous.text, " ) ] [ ") ||
      tokens[bracket + 1].text == "[")
    return std::nullopt;
  const size_t first = tokens.after(bracket);
  const std::optional<size_t> end =
      find_end(tokens, tokens[first].text == "<" ? tokens.after_angles(first) : first);
  if (!end || tokens[*end].text != "{") return std::nullopt;
  size_t open = first;
  while (open < *end && (tokens[open].text != "(" || tokens[open - 1].text == "__attribute__"))
    open = tokens.after(open);
  return Declaration{first, std::min(open, *end), bracket, open < *end ? open : bracket, *end, false, true};
}

std::string unspaced(std::string_view text) { return replaced(text, " ", ""); }

// "Tree" for "ns::Tree<float>::walk".
std::string scope_of(Name function) {
  const std::string_view qualified = function.qualified();
  std::string scope = without_template_arguments(
      qualified.substr(0, static_cast<size_t>(function.bare().data() - qualified.data())));
  scope.resize(std::max<size_t>(scope.size(), 2) - 2);
  return scope.ends_with(')') ? "" : scope.substr(scope.rfind(':') + 1);
}

bool lies_in(const Tokens& tokens, const Declaration& declaration, std::string_view scope,
             const Macros& macros) {
  if (tokens[declaration.name - 1].text == "::")
    return tokens[qualifier_before(tokens, declaration.name)].text == scope;
  if (tokens.has({declaration.first, declaration.name}, "friend")) return true;
  size_t at = declaration.first;
  while (at > 0 && tokens[at - 1].text != "{") at = before(tokens, at);
  if (at == 0) return true;  // A macro may have opened its namespace.
  size_t word = statement_start(tokens, at - 1, macros);
  if (tokens[word - 1].text == ":" && !is_one_of(tokens[word - 2].text, " public protected private "))
    word = statement_start(tokens, (at = word) - 1, macros);  // In front of the base classes.
  if (!scope.empty()) return tokens.has({word, at}, scope);
  return tokens[at - 2].text == "namespace" || tokens[at - 2].text.starts_with('"');
}

}  // namespace

std::string_view spelled_name(Name function) {
  std::string_view bare = function.bare();
  consume(bare, "~");
  return bare.substr(0, static_cast<size_t>(std::ranges::find_if_not(
                                                bare, [](char c) { return is_word(c) || (c & 0x80) != 0; }) -
                                            bare.begin()));
}

bool is_lambda(Name function) {
  return function.bare() == "operator()" && contains(function.qualified(), "'lambda");
}

bool leads_to(const Tokens& tokens, size_t at, const Macros& macros, std::string_view words) {
  const std::optional<Expansion> expansion = macros.expand_fully(tokens, at);
  if (!expansion) return tokens[at].is_name() && is_one_of(tokens[at].text, words);
  return std::ranges::any_of(Tokens(expansion->text, false),
                             [&](const Token& token) { return is_one_of(token.text, words); });
}

std::vector<Declaration> find_definitions(const Tokens& tokens, const Macros& macros,
                                          const Definition& function) {
  std::vector<Declaration> found;
  const std::string_view name = spelled_name(function.name);
  const bool destructor = function.name.bare().starts_with('~');
  auto at =
      static_cast<size_t>(std::ranges::lower_bound(tokens, function.line, {}, &Token::line) - tokens.begin());
  // The line is that of the declarator's start, and a long class name can push the name further down.
  for (size_t last = at; tokens[at].line == function.line ||
                         (found.empty() && at < tokens.size() && !is_one_of(tokens[last].text, " ; { "));
       last = at++) {
    std::optional<Declaration> one;
    if (tokens[at].text == name && (tokens[at - 1].text == "~") == destructor)
      one = parse_at(tokens, at, macros);
    if (tokens[at].text == "[" && is_lambda(function.name)) one = parse_lambda(tokens, at);
    if (one && tokens[one->end].text != ";" &&
        tokens[one->is_lambda ? at : one->declarator].line <= function.line)
      found.push_back(*one);
  }
  if (found.size() > 1 && !is_lambda(function.name) && name == "operator") {
    std::erase_if(found, [&](const Declaration& one) {
      return unspaced(tokens.spelling({one.name, one.open})) != unspaced(function.name.bare());
    });
  }
  return found;
}

Signature::Signature(const Tokens& tokens, const Declaration& declaration)
    : name(unspaced(tokens.spelling(
          {declaration.name - (tokens[declaration.name - 1].text == "~" ? 1 : 0), declaration.open}))),
      is_const(tokens[tokens.after(declaration.open)].text == "const"),
      is_qualified(tokens[declaration.name - 1].text == "::") {
  for (const TokenRange range : tokens.list(declaration.open, true)) {
    std::vector<std::string>& words = parameters.emplace_back();
    // What leaves the function's type alone is dropped: a const counts only in front of a "*" or "&".
    for (size_t at = range.first; at < range.last && tokens[at].text != "="; ++at) {
      const bool indirect = tokens.has({at, range.last}, "*") || tokens.has({at, range.last}, "&");
      const std::string_view text = tokens[at].text;
      if ((text != "const" || indirect) && !is_one_of(text, " __restrict__ __restrict __grid_constant__ "))
        words.emplace_back(text);
    }
  }
}

bool Signature::matches(const Signature& other) const {
  const auto unnamed = [](std::vector<std::string> words) {
    const bool named = words.size() > 1 && is_word(words.back().front()) && words[words.size() - 2] != "::" &&
                       !is_one_of(words.back(), " int long short char double ");
    if (named) words.pop_back();
    return words;
  };
  return name == other.name && is_const == other.is_const &&
         std::ranges::equal(parameters, other.parameters, {}, unnamed, unnamed);
}

std::vector<Declaration> find_declarations(const Tokens& tokens, const Macros& macros, Name function) {
  std::vector<Declaration> found;
  const std::string_view name = spelled_name(function);
  const std::string scope = scope_of(function);
  for (size_t at = 0; at < tokens.size(); ++at) {
    const std::optional<Declaration> one =
        tokens[at].text == name ? parse_at(tokens, at, macros) : std::nullopt;
    if (!one || tokens[one->end].text == "{") continue;
    bool for_device = false;
    for (size_t word = one->first; word < one->declarator; ++word)
      for_device |= leads_to(tokens, word, macros, execution_spaces);
    if (for_device && lies_in(tokens, *one, scope, macros)) found.push_back(*one);
  }
  return found;
}

}  // namespace kernfit

#include "toolkit/shell_words.h"

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

constexpr std::string_view blanks = " \t\r\n";

bool among(std::string_view characters, char c) { return characters.find(c) != std::string_view::npos; }

// LLVM's tokenizer would also drop the backslashes that a shell keeps inside quotes, which changes macros.
std::string take_word(std::string_view& text, std::string_view operators) {
  std::string word;
  char quote = 0;
  for (; !text.empty(); text.remove_prefix(1)) {
    const char c = text.front();
    if (quote == 0 && (among(blanks, c) || among(operators, c))) break;
    if (c == '\\' && text.size() > 1 && (quote == 0 || (quote == '"' && among("\"\\$`", text[1])))) {
      text.remove_prefix(1);
      if (text.front() != '\n') word += text.front();
    } else if (quote == 0 ? among("'\"", c) : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      word += c;
    }
  }
  return word;
}

bool skip_blanks(std::string_view& text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return !text.empty();
}

}  // namespace

std::vector<Words> split_commands(std::string_view line) {
  constexpr std::string_view operators = ";&|<>";
  std::vector<Words> commands(1);
  while (skip_blanks(line)) {
    if (consume(line, "2>") || consume(line, ">") || consume(line, "<")) {
      if (!consume(line, "&")) consume(line, ">");
      skip_blanks(line);
      take_word(line, operators);
    } else if (among(operators, line.front())) {
      line.remove_prefix(1);
      commands.emplace_back();
    } else {
      commands.back().push_back(take_word(line, operators));
    }
  }
  std::erase(commands, Words());
  return commands;
}

Words split_words(std::string_view text) {
  Words words;
  while (skip_blanks(text)) words.push_back(take_word(text, ""));
  return words;
}

}  // namespace kernfit

// What a command has to say to a person, before it is laid out for a terminal, as Markdown or as a page.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "model/figure.h"
#include "model/finding.h"

namespace kernfit {

enum class Tone : uint8_t { plain, good, warning, bad, faint };

struct Heading {
  std::string text;
  Tone tone = Tone::plain;
};

struct Paragraph {
  std::string text;
  Tone tone = Tone::plain;
  bool indented = false;
};

struct Fact {
  std::string label;
  std::vector<std::string> lines;
  Tone tone = Tone::plain;
};
using Facts = std::vector<Fact>;

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
};

struct Column {
  // Names and prose are shortened to fit the terminal. Markdown sets names as code.
  enum Kind : uint8_t { number, text, name, prose };
  std::string title;
  Kind kind = number;
};

struct Table {
  std::vector<Column> columns;
  std::vector<std::vector<Cell>> rows;
  bool indented = false;

  // Drops the column if all its cells say the same.
  void drop_if_uniform(std::string_view title);
};

struct Listing {
  std::string text;
  std::string language;
};

using Block = std::variant<Heading, Paragraph, Facts, Table, Listing>;
using Document = std::vector<Block>;

// "?" for unknown, "~12" for an estimate, "12+" for a lower bound.
std::string figure_cell(Figure figure);
void add_findings(Document& document, const std::vector<Finding>& findings);
// Printable, and coloured if it is a patch.
std::vector<Cell> listing_lines(const Listing& listing);

struct Terminal {
  size_t width = 0;  // 0 where lines are not wrapped.
  bool colour = false;
};

std::string to_terminal(const Document& document, Terminal terminal);
std::string to_markdown(const Document& document);
// Spells out control characters, so that a name cannot move the cursor or reorder a line.
std::string printable(std::string_view text);
// The same for a line of a file, where tabs and a carriage return are ordinary.
std::string printable_line(std::string_view line);

}  // namespace kernfit

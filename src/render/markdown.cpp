#include "render/document.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

std::string escaped(std::string_view raw) {
  const std::string text = printable(raw);
  std::string out;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    // An underscore inside a word starts no emphasis, and names are full of them.
    const auto is_letter = [&](size_t index) {
      return index < text.size() && is_word(text[index]) && text[index] != '_' && text[index] != '$';
    };
    const bool inner_underscore = c == '_' && is_letter(at - 1) && is_letter(at + 1);
    const bool opens_list = at == 0 && (c == '-' || c == '+');
    if (c == '<' || c == '>' || c == '&') {
      out += c == '&' ? "&amp;" : (c == '<' ? "&lt;" : "&gt;");
      continue;
    }
    if (opens_list || (!inner_underscore && contains("\\`*_[]|#~$!", std::string_view(&c, 1)))) out += '\\';
    out += c;
    // GitHub makes mentions and links even of escaped text, unless a comment splits them.
    if (c == '@' || c == '#' || (c == ':' && text.compare(at, 3, "://") == 0) ||
        (c == 'w' && text.compare(at, 2, "w.") == 0))
      out += "<!-- -->";
  }
  return out;
}

// A fence or a code span must be longer than any run of backticks inside it.
std::string backticks_around(std::string_view text, size_t fewest) {
  std::string fence(fewest, '`');
  while (contains(text, fence)) fence += '`';
  return fence;
}

std::string code_span(std::string_view raw) {
  if (raw.empty() || raw.find_first_of("`|\\<") != std::string_view::npos) return escaped(raw);
  return "`" + printable(raw) + "`";
}

void add(std::string& out, const Heading& heading) { append(out, "### {}\n", escaped(heading.text)); }
void add(std::string& out, const Paragraph& paragraph) { out += escaped(paragraph.text) + '\n'; }

void add(std::string& out, const Facts& facts) {
  for (const Fact& fact : facts) {
    append(out, "- **{}**", escaped(fact.label));
    for (const std::string& line : fact.lines)
      append(out, "{}{}", &line == fact.lines.data() ? " " : "<br>", escaped(line));
    out += '\n';
  }
}

void add(std::string& out, const Listing& listing) {
  const std::string fence = backticks_around(listing.text, 3);
  append(out, "{}{}\n", fence, listing.language);
  for (const Cell& line : listing_lines(listing)) out += line.text + '\n';
  out += fence + '\n';
}

void add(std::string& out, const Table& table) {
  for (const Column& column : table.columns) append(out, "| {} ", escaped(column.title));
  out += "|\n";
  for (const Column& column : table.columns) out += column.kind == Column::number ? "|--:" : "|---";
  out += "|\n";
  for (const std::vector<Cell>& row : table.rows) {
    for (size_t column = 0; column < row.size(); ++column) {
      const Cell& cell = row[column];
      const std::string text =
          table.columns[column].kind == Column::name ? code_span(cell.text) : escaped(cell.text);
      append(out, "| {0}{1}{0} ", cell.tone == Tone::bad && !text.empty() ? "**" : "", text);
    }
    out += "|\n";
  }
}

}  // namespace

std::string to_markdown(const Document& document) {
  std::string out;
  for (const Block& block : document) {
    if (!out.empty()) out += '\n';
    std::visit([&](const auto& content) { add(out, content); }, block);
  }
  return out;
}

}  // namespace kernfit

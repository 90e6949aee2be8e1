#include "render/document.h"

#include <algorithm>

#include "support/format.h"
#include "support/text.h"

namespace kernfit {

void Table::drop_if_uniform(std::string_view title) {
  const auto column = std::ranges::find(columns, title, &Column::title) - columns.begin();
  const auto index = static_cast<size_t>(column);
  if (!std::ranges::all_of(rows, [&](const auto& row) { return row[index].text == rows[0][index].text; }))
    return;
  columns.erase(columns.begin() + column);
  for (std::vector<Cell>& row : rows) row.erase(row.begin() + column);
}

std::string figure_cell(Figure figure) {
  if (!figure.known()) return "?";
  if (figure.certainty == Certainty::estimate) return "~" + grouped(figure.value);
  return grouped(figure.value) + (figure.is_exact() ? "" : "+");
}

void add_findings(Document& document, const std::vector<Finding>& findings) {
  Facts facts;
  for (const Finding& finding : findings) {
    Fact fact{"note", {finding.message}, Tone::faint};
    if (finding.severity == Severity::error) fact = {"error", fact.lines, Tone::bad};
    if (finding.severity == Severity::warning) fact = {"warning", fact.lines, Tone::warning};
    if (!finding.next_step.empty()) fact.lines.push_back(finding.next_step);
    facts.push_back(std::move(fact));
  }
  if (!facts.empty()) document.emplace_back(std::move(facts));
}

std::vector<Cell> listing_lines(const Listing& listing) {
  const std::string_view text = listing.text;
  std::vector<Cell> lines;
  for (const std::string_view line : split(text.substr(0, text.find_last_not_of('\n') + 1), '\n')) {
    Cell& cell = lines.emplace_back(Cell{printable_line(line)});
    if (listing.language == "diff" && line.starts_with('+')) cell.tone = Tone::good;
    if (listing.language == "diff" && line.starts_with('-')) cell.tone = Tone::bad;
  }
  return lines;
}

std::string printable_line(std::string_view line) {
  return printable(replaced(replaced(line, "\t", "    "), "\r", ""));
}

std::string printable(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; })) return std::string(text);
  const std::string valid = valid_utf8(text);
  std::string out;
  for (size_t at = 0; at < valid.size(); ++at) {
    const auto byte = [&](size_t ahead) { return static_cast<unsigned char>(valid[at + ahead]); };
    const bool c1_control = byte(0) == 0xc2 && byte(1) < 0xa0;
    const bool reorders = byte(0) == 0xe2 && ((byte(1) == 0x80 && byte(2) >= 0xa8 && byte(2) <= 0xae) ||
                                              (byte(1) == 0x81 && byte(2) >= 0xa6 && byte(2) <= 0xa9));
    if (byte(0) < 0x20 || byte(0) == 0x7f) {
      append(out, "\\x{:02x}", byte(0));
    } else if (c1_control || reorders) {
      out += '?';
      at += c1_control ? 1 : 2;
    } else {
      out += valid[at];
    }
  }
  return out;
}

}  // namespace kernfit

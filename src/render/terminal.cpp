#include <llvm/Support/Unicode.h>

#include <algorithm>
#include <numeric>

#include "render/document.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t gap = 2;
constexpr size_t narrowest_name = 16;

size_t columns_of(std::string_view text) {
  const int columns = llvm::sys::unicode::columnWidthUTF8(text);
  return columns < 0 ? text.size() : static_cast<size_t>(columns);
}

class TerminalWriter {
 public:
  explicit TerminalWriter(Terminal terminal) : terminal_(terminal) {}

  std::string write(const Document& document) {
    for (const Block& block : document) {
      if (!out_.empty()) out_ += '\n';
      std::visit([&](const auto& content) { add(content); }, block);
    }
    return std::move(out_);
  }

 private:
  std::string painted(const std::string& text, Tone tone, bool bold = false) const {
    if (!terminal_.colour || (tone == Tone::plain && !bold)) return text;
    constexpr std::array codes{"39", "32", "33", "31", "2"};
    return formatted("\x1b[{}{}m{}\x1b[0m", bold ? "1;" : "", codes[static_cast<size_t>(tone)], text);
  }

  // The caller has written the first line's indent.
  void add_wrapped(std::string_view raw, size_t indent, Tone tone = Tone::plain, bool bold = false) {
    const std::string text = printable(raw);
    const size_t room = terminal_.width > indent + 20 ? terminal_.width - indent : text.size();
    std::string_view rest = text;
    while (rest.size() > room) {
      size_t cut = rest.rfind(' ', room);
      if (cut == std::string_view::npos || cut == 0) cut = rest.find(' ', room);
      if (cut == std::string_view::npos) break;
      out_ += painted(std::string(rest.substr(0, cut)), tone, bold) + '\n' + std::string(indent, ' ');
      rest.remove_prefix(cut + 1);
    }
    out_ += painted(std::string(rest), tone, bold) + '\n';
  }

  void add(const Heading& heading) { add_wrapped(heading.text, 0, heading.tone, true); }

  void add(const Paragraph& paragraph) {
    const size_t indent = paragraph.indented ? gap : 0;
    out_.append(indent, ' ');
    add_wrapped(paragraph.text, indent, paragraph.tone);
  }

  void add(const Facts& facts) {
    size_t indent = 0;
    for (const Fact& fact : facts) indent = std::max(indent, columns_of(printable(fact.label)) + 2 * gap);
    for (const Fact& fact : facts) {
      std::string label = printable(fact.label);
      for (const std::string& line : fact.lines) {
        out_ += std::string(gap, ' ') + painted(label, fact.tone) +
                std::string(indent - gap - columns_of(label), ' ');
        add_wrapped(line, indent);
        label.clear();
      }
    }
  }

  void add(const Listing& listing) {
    for (const auto& [text, tone] : listing_lines(listing))
      out_ += (text.empty() ? "" : "    " + painted(text, tone)) + '\n';
  }

  std::vector<size_t> column_widths(const Table& table) const {
    std::vector<size_t> widths;
    for (size_t column = 0; column < table.columns.size(); ++column) {
      size_t& width = widths.emplace_back(table.columns[column].title.size());
      for (const std::vector<Cell>& row : table.rows)
        width = std::max(width, columns_of(printable(row[column].text)));
    }
    size_t total =
        std::accumulate(widths.begin(), widths.end(), gap * (widths.size() - (table.indented ? 0 : 1)));
    for (; terminal_.width != 0 && total > terminal_.width; --total) {
      size_t* widest = nullptr;
      for (size_t column = 0; column < widths.size(); ++column) {
        const Column::Kind kind = table.columns[column].kind;
        if ((kind == Column::name || kind == Column::prose) &&
            (widest == nullptr || widths[column] > *widest))
          widest = &widths[column];
      }
      if (widest == nullptr || *widest <= narrowest_name) break;
      --*widest;
    }
    return widths;
  }

  void add(const Table& table) {
    const std::vector<size_t> widths = column_widths(table);
    std::vector<Cell> titles;
    titles.reserve(table.columns.size());
    for (const Column& column : table.columns) titles.push_back({column.title, Tone::faint});
    const auto add_row = [&](const std::vector<Cell>& cells) {
      std::string line(table.indented ? gap : 0, ' ');
      for (size_t column = 0; column < cells.size(); ++column) {
        std::string text = printable(cells[column].text);
        if (columns_of(text) > widths[column]) text = elided(text, widths[column]);
        const std::string padding(widths[column] - std::min(widths[column], columns_of(text)), ' ');
        if (!text.empty()) text = painted(text, cells[column].tone);
        line += table.columns[column].kind == Column::number ? padding + text : text + padding;
        line.append(gap, ' ');
      }
      out_ += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
    };
    add_row(titles);
    for (const std::vector<Cell>& row : table.rows) add_row(row);
  }

  Terminal terminal_;
  std::string out_;
};

}  // namespace

std::string to_terminal(const Document& document, Terminal terminal) {
  return TerminalWriter(terminal).write(document);
}

}  // namespace kernfit

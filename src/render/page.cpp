#include "render/page.h"

#include "support/format.h"
#include "support/text.h"

namespace kernfit {

// Made from src/web/ by cmake/Embed.cmake.
extern const std::string_view page_template;

namespace {

constexpr std::array tone_names{"plain", "good", "warning", "bad", "faint"};

// Inside a script element, only "</" and "<!" mean anything to a browser.
void append_inert(std::string& out, std::string_view json) {
  size_t done = 0;
  for (size_t at = json.find('<'); at != std::string_view::npos; at = json.find('<', at + 1)) {
    if (json[at + 1] != '/' && json[at + 1] != '!') continue;
    out.append(json, done, at - done).append("\\u003c");
    done = at + 1;
  }
  out.append(json, done);
}

std::string json_text(std::string_view text) {
  std::string json;
  append_json_string(json, printable(text));
  return json;
}

// What a terminal indents belongs to the heading above it.
bool is_indented(const Block& block) {
  if (const auto* paragraph = std::get_if<Paragraph>(&block)) return paragraph->indented;
  if (const auto* table = std::get_if<Table>(&block)) return table->indented;
  return !std::holds_alternative<Heading>(block);
}

}  // namespace

std::string_view to_text(Tone tone) { return tone_names[static_cast<size_t>(tone)]; }

int64_t Page::Pool::add(std::string_view item) {
  const auto [entry, added] = places.try_emplace(item, std::ssize(items));
  if (added) items.emplace_back(entry->first());
  return entry->second;
}

int64_t Page::toned(std::string_view text, Tone tone) {
  return texts_.add(text) * std::ssize(tone_names) + static_cast<int64_t>(tone);
}

Part Page::custom(std::string_view kind, const std::function<void(Record&)>& fill) {
  std::string json;
  json.reserve(256);
  Record record(json, RecordFormat::json);
  record.text("kind", kind);
  fill(record);
  record.close();
  return parts_.add(json);
}

Part Page::encode(const Heading& heading) {
  return custom("heading", [&](Record& record) { record.number("text", toned(heading.text, heading.tone)); });
}

Part Page::encode(const Paragraph& paragraph) {
  return custom("paragraph",
                [&](Record& record) { record.number("text", toned(paragraph.text, paragraph.tone)); });
}

Part Page::encode(const Facts& facts) {
  Parts each;
  for (const Fact& fact : facts) {
    std::vector<int64_t> texts{toned(fact.label, fact.tone)};
    for (const std::string& line : fact.lines) texts.push_back(toned(line, Tone::plain));
    each.push_back(custom("fact", [&](Record& record) { record.numbers("texts", texts); }));
  }
  return custom("facts", [&](Record& record) { record.numbers("parts", each); });
}

Part Page::encode(const Listing& listing) {
  std::vector<int64_t> lines;
  for (const Cell& line : listing_lines(listing)) lines.push_back(toned(line.text, line.tone));
  return custom("listing", [&](Record& record) { record.numbers("lines", lines); });
}

Part Page::part(const Block& block) {
  return std::visit([&](const auto& content) { return encode(content); }, block);
}

Parts Page::parts(const Document& document) {
  Parts result;
  for (const Block& block : document) result.push_back(part(block));
  return result;
}

void Page::show(const Document& document) {
  for (size_t at = 0; at < document.size();) {
    Parts group{part(document[at])};
    const bool headed = std::holds_alternative<Heading>(document[at++]);
    for (; headed && at < document.size() && is_indented(document[at]); ++at)
      group.push_back(part(document[at]));
    show(group.size() == 1 ? group[0] : card("", group));
  }
}

Part Page::table(const Table& table, const std::function<RowExtras(size_t)>& extras,
                 std::string_view legend) {
  return custom("table", [&](Record& record) {
    record.text("legend", printable(legend));
    record.each("columns", table.columns, [](const Column& column, Record& fields) {
      fields.text("title", printable(column.title));
      fields.text("type", std::array{"number", "text", "name", "name"}[column.kind]);
    });
    std::vector<int64_t> numbers;
    record.records("rows", table.rows.size(), [&](size_t row, Record& fields) {
      const auto add_cells = [&](std::string_view key, const std::vector<Cell>& cells) {
        numbers.clear();
        for (const Cell& cell : cells) numbers.push_back(toned(cell.text, cell.tone));
        fields.numbers(key, numbers);
      };
      add_cells("cells", table.rows[row]);
      if (!extras) return;
      const RowExtras more = extras(row);
      if (!more.tags.empty()) add_cells("tags", more.tags);
      numbers.clear();
      for (const std::string_view keyword : more.keywords) numbers.push_back(toned(keyword, Tone::plain));
      fields.numbers("keywords", numbers);
      if (!more.details.empty()) fields.numbers("details", more.details);
    });
  });
}

Part Page::tiles(const std::vector<Tile>& tiles) {
  std::vector<int64_t> texts;
  for (const Tile& tile : tiles) {
    texts.insert(texts.end(), {toned(tile.label, Tone::plain), toned(tile.value.text, tile.value.tone),
                               toned(tile.remark, Tone::plain)});
  }
  return custom("tiles", [&](Record& record) { record.numbers("texts", texts); });
}

Part Page::card(std::string_view title, const Parts& content) {
  return custom("card", [&](Record& record) {
    record.text("title", printable(title));
    record.numbers("parts", content);
  });
}

void Page::write(std::string_view command, std::string_view subject, const Sink& sink) const {
  constexpr std::string_view marker = "{\"page\": null}";
  constexpr size_t chunk = 1 << 16;
  const size_t data = page_template.find(marker);
  std::string out(page_template.substr(0, data));
  const auto add_list = [&](std::string_view key, const Pool& pool, const auto& to_json) {
    append(out, ",\n\"{}\":[", key);
    for (const std::string_view& item : pool.items) {
      out += &item == &pool.items.front() ? "\n" : ",\n";
      append_inert(out, to_json(item));
      if (out.size() < chunk) continue;
      sink(out);
      out.clear();
    }
    out += ']';
  };
  std::string head;
  Record record(head, RecordFormat::json);
  record.text("command", command);
  record.text("subject", printable(subject));
  record.numbers("shown", shown_);
  append_inert(out, head);
  add_list("texts", texts_, json_text);
  add_list("parts", parts_, [](std::string_view json) { return json; });
  sink(out + '}');
  sink(page_template.substr(data + marker.size()));
}

}  // namespace kernfit

#include "render/source_page.h"

#include <set>

#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr int context_lines = 3;
constexpr size_t longest_line = 400;

struct Note {
  std::string_view topic;  // Sets its colour.
  std::string text;

  bool operator==(const Note&) const = default;
};
using Notes = std::map<std::string_view, std::map<int, std::vector<Note>>>;

// One line can be inlined in many places, and is shown once.
std::vector<Traffic> traffic_by_line(const std::vector<Traffic>& traffic) {
  std::map<std::tuple<std::string_view, int, AccessKind>, Traffic> lines;
  for (const Traffic& each : traffic) {
    if (each.chain.empty()) continue;
    const auto [entry, added] = lines.try_emplace({each.chain[0].file, each.chain[0].line, each.kind}, each);
    if (added) continue;
    Traffic& sum = entry->second;
    sum.store_bytes += each.store_bytes;
    sum.load_bytes += each.load_bytes;
    sum.estimated |= each.estimated;
    sum.loop_depth = std::max(sum.loop_depth, each.loop_depth);
  }
  std::vector<Traffic> sums;
  sums.reserve(lines.size());
  for (auto& [key, sum] : lines) sums.push_back(std::move(sum));
  return sums;
}

std::string traffic_text(const Traffic& traffic) {
  std::vector<std::string> amounts;
  const char* mark = traffic.estimated ? "~" : "";
  if (traffic.store_bytes > 0)
    amounts.push_back(formatted("{}{} bytes stored", mark, grouped(traffic.store_bytes)));
  if (traffic.load_bytes > 0)
    amounts.push_back(formatted("{}{} bytes loaded", mark, grouped(traffic.load_bytes)));
  if (traffic.loop_depth > 0) amounts.push_back(formatted("loop depth up to {}", *traffic.loop_depth));
  return formatted(
      "{}: {}", traffic.kind == AccessKind::data ? "local memory" : replaced(to_text(traffic.kind), "_", " "),
      joined(amounts, ", "));
}

Notes notes_of(const Explanation& explanation) {
  Notes notes;
  const auto add = [&](const LineChain& chain, const Note& note) {
    if (!chain.empty()) add_once(notes[chain[0].file][chain[0].line], note);
  };
  for (const RegisterPeak& peak : explanation.peaks)
    add(peak.chain, {"registers", formatted("{} registers live", peak.live)});
  for (const StackPart& part : explanation.stack_parts) {
    const std::string_view topic = to_text(part.kind);
    if (const auto& variable = part.variable) {
      add({{variable->file, variable->line, {}}},
          {topic, formatted("{} takes {}{} bytes of stack", variable->name, part.estimated ? "~" : "",
                            grouped(part.bytes))});
    }
    add(part.cause, {topic, (part.variable ? part.variable->name + ": " : "") + part.reason});
  }
  if (!explanation.traffic) return notes;
  for (const Traffic& line : traffic_by_line(*explanation.traffic))
    add(line.chain, {to_text(line.kind), traffic_text(line)});
  return notes;
}

}  // namespace

const std::vector<std::string>& AnnotatedSource::lines_of(std::string_view file) {
  const auto [entry, added] = files_.try_emplace(std::string(file));
  const std::string content = added ? read_(file) : "";
  std::string_view text = content;
  consume(text, "\xEF\xBB\xBF");
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (text.empty()) return entry->second;
  for (const std::string_view line : split(text, '\n')) entry->second.emplace_back(line);
  return entry->second;
}

Parts AnnotatedSource::parts(const Explanation& explanation) {
  Parts parts;
  for (auto& [file, notes] : notes_of(explanation)) {
    const std::vector<std::string>& lines = lines_of(file);
    const auto count = static_cast<int>(lines.size());
    std::set<int> wanted;
    for (const auto& [line, unused] : notes) {
      if (line < 1 || line > count) continue;
      for (int near = std::max(line - context_lines, 1); near <= std::min(line + context_lines, count);
           ++near)
        wanted.insert(near);
    }
    if (wanted.empty()) continue;
    parts.push_back(page_.custom("source", [&](Record& record) {
      record.text("file", printable(display_path(file)));
      record.each("lines", std::vector(wanted.begin(), wanted.end()), [&](int line, Record& fields) {
        fields.number("number", line);
        fields.text("text", printable_line(elided(lines[static_cast<size_t>(line - 1)], longest_line)));
        fields.each("notes", notes[line], [](const Note& note, Record& note_fields) {
          note_fields.text("topic", note.topic);
          note_fields.text("text", printable(note.text));
        });
      });
    }));
  }
  return parts;
}

}  // namespace kernfit

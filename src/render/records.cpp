#include "render/records.h"

#include <llvm/Support/JSON.h>

#include <utility>

#include "render/document.h"
#include "support/format.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr int schema_version = 1;

void append_csv_text(std::string& out, std::string_view text) {
  constexpr std::string_view formula_starts = "=+-@";
  uint8_t special = 0;
  for (const char c : text) {
    special |= static_cast<uint8_t>(static_cast<int>(static_cast<signed char>(c) < ' ') |
                                    static_cast<int>(c > '~') | static_cast<int>(c == ',') |
                                    static_cast<int>(c == ';') | static_cast<int>(c == '"'));
  }
  if (special == 0 && text.substr(0, 1).find_first_of(formula_starts) != 0) {
    out += text;
    return;
  }
  // A spreadsheet would run a cell that starts like a formula, and in many languages a semicolon starts one.
  out += '"';
  char previous = ';';
  for (const char c : printable(text)) {
    if (previous == ';' && formula_starts.find(c) != std::string_view::npos) out += '\'';
    out.append(c == '"' ? 2 : 1, c);
    if (c != '"' && c != ' ') previous = c;
  }
  out += '"';
}

// Formats rows on all threads, a bounded number at a time.
void write_rows(const RecordList& list, RecordFormat format, const Sink& sink) {
  constexpr size_t rows_a_chunk = 256;
  std::vector<std::string> chunks(size_t{8} * thread_limit());
  for (size_t first = 0; first < list.count; first += chunks.size() * rows_a_chunk) {
    const size_t used = std::min(chunks.size(), (list.count - first + rows_a_chunk - 1) / rows_a_chunk);
    parallel_for(used, [&](size_t chunk) {
      std::string out = std::move(chunks[chunk]);
      out.clear();
      const size_t begin = first + chunk * rows_a_chunk;
      for (size_t row = begin; row < std::min(list.count, begin + rows_a_chunk); ++row) {
        if (format == RecordFormat::json) out += row == 0 ? "\n" : ",\n";
        Record record(out, format);
        list.fill(row, record);
        record.close();
      }
      chunks[chunk] = std::move(out);
    });
    for (size_t chunk = 0; chunk < used; ++chunk) sink(chunks[chunk]);
  }
}

}  // namespace

void append_json_string(std::string& out, std::string_view text) {
  // Nearly every name is plain ASCII, and this loop vectorises.
  uint8_t special = 0;
  for (const char c : text) {
    special |= static_cast<uint8_t>(static_cast<int>(static_cast<signed char>(c) < 0x20) |
                                    static_cast<int>(c == '"') | static_cast<int>(c == '\\'));
  }
  if (special != 0) {
    llvm::raw_string_ostream(out) << llvm::json::Value(valid_utf8(text));
    return;
  }
  out += '"';
  out += text;
  out += '"';
}

bool Record::open(std::string_view key, std::string_view value) {
  // Built here and appended once, since a large report has millions of these.
  std::array<char, 96> field;
  char* end = field.data();
  const auto put = [&](std::string_view text, size_t most) {
    for (const char c : text.substr(0, most)) *end++ = c;
  };
  if (!std::exchange(first_, false)) *end++ = ',';
  if (format_ == RecordFormat::json) *end++ = '"';
  if (format_ != RecordFormat::csv) put(key, 56);
  if (format_ == RecordFormat::json) put("\":", 2);
  if (format_ != RecordFormat::csv_header) put(value, 32);
  out_.append(field.data(), static_cast<size_t>(end - field.data()));
  return format_ != RecordFormat::csv_header;
}

void Record::null(std::string_view key) { open(key, format_ == RecordFormat::json ? "null" : ""); }

void Record::number(std::string_view key, std::optional<int64_t> value) {
  if (!value) return null(key);
  std::array<char, 24> digits;
  open(key, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), *value).ptr});
}

void Record::real(std::string_view key, std::optional<double> value) {
  if (!value || !std::isfinite(*value)) return null(key);
  std::array<char, 32> digits;
  const auto rounded = static_cast<float>(std::clamp(*value, -1e38, 1e38));
  open(key, {digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), rounded).ptr});
}

void Record::flag(std::string_view key, std::optional<bool> value) {
  if (!value) return null(key);
  open(key, *value ? "true" : "false");
}

void Record::text(std::string_view key, std::string_view value) {
  if (value.empty()) return null(key);
  if (open(key)) (format_ == RecordFormat::json ? append_json_string : append_csv_text)(out_, value);
}

void Record::texts(std::string_view key, const std::vector<std::string_view>& values) {
  if (format_ != RecordFormat::json) return text(key, joined({values.begin(), values.end()}, " "));
  open(key);
  out_ += '[';
  for (const std::string_view& value : values) {
    if (&value != values.data()) out_ += ',';
    append_json_string(out_, value);
  }
  out_ += ']';
}

void Record::numbers(std::string_view key, const std::vector<int64_t>& values) {
  if (format_ != RecordFormat::json) return;
  open(key);
  out_ += '[';
  for (const int64_t& value : values) {
    if (&value != values.data()) out_ += ',';
    out_ += std::to_string(value);
  }
  out_ += ']';
}

void Record::records(std::string_view key, size_t count, const Nested& fill) {
  if (format_ != RecordFormat::json) return;
  open(key);
  out_ += '[';
  for (size_t i = 0; i < count; ++i) {
    if (i != 0) out_ += ',';
    Record nested(out_, format_);
    fill(i, nested);
    nested.close();
  }
  out_ += ']';
}

void Record::record(std::string_view key, const std::function<void(Record&)>& fill) {
  if (format_ != RecordFormat::json) return;
  open(key);
  Record nested(out_, format_);
  fill(nested);
  nested.close();
}

void write_json(const RecordList& list, const Sink& sink) {
  std::string out;
  Record document(out, RecordFormat::json);
  document.number("schema", schema_version);
  append(out, ",\"{}\":[", list.key);
  sink(out);
  write_rows(list, RecordFormat::json, sink);
  out = "\n]";
  if (list.other_fields) list.other_fields(document);
  document.close();
  sink(out + '\n');
}

void write_csv(const RecordList& list, const Sink& sink) {
  if (list.count == 0) return;
  std::string titles;
  Record header(titles, RecordFormat::csv_header);
  list.fill(0, header);
  header.close();
  sink(titles);
  write_rows(list, RecordFormat::csv, sink);
}

}  // namespace kernfit

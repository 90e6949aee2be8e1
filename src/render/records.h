// JSON and CSV take the same fields from the same code, so their columns cannot drift apart.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/files.h"

namespace kernfit {

enum class RecordFormat : uint8_t { json, csv, csv_header };

// Appends the fields of one JSON object, or one CSV line, to a string.
class Record {
 public:
  using Nested = std::function<void(size_t, Record&)>;

  Record(std::string& out, RecordFormat format) : out_(out), format_(format) {
    if (format_ == RecordFormat::json) out_ += '{';
  }
  void close() { out_ += format_ == RecordFormat::json ? '}' : '\n'; }

  void number(std::string_view key, std::optional<int64_t> value);
  void real(std::string_view key, std::optional<double> value);
  void flag(std::string_view key, std::optional<bool> value);
  // Empty text is null.
  void text(std::string_view key, std::string_view value);
  void texts(std::string_view key, const std::vector<std::string_view>& values);
  // CSV has no place for these, and leaves them out.
  void numbers(std::string_view key, const std::vector<int64_t>& values);
  void records(std::string_view key, size_t count, const Nested& fill);
  void record(std::string_view key, const std::function<void(Record&)>& fill);

  template <class Items, class Fill>
  void each(std::string_view key, const Items& items, const Fill& fill) {
    records(key, items.size(), [&](size_t i, Record& nested) { fill(items[i], nested); });
  }

 private:
  // Writes the key and a short value, if there is one. Returns whether a longer value should follow.
  bool open(std::string_view key, std::string_view value = "");
  void null(std::string_view key);

  std::string& out_;
  RecordFormat format_;
  bool first_ = true;
};

// A JSON document, or the CSV of its main list.
struct RecordList {
  std::string_view key;
  size_t count = 0;
  Record::Nested fill;
  std::function<void(Record&)> other_fields;
};

// One row a line, so that a saved report diffs well.
void write_json(const RecordList& list, const Sink& sink);
void write_csv(const RecordList& list, const Sink& sink);

void append_json_string(std::string& out, std::string_view text);

}  // namespace kernfit

// Reads JSON. What kernfit saves is read one row at a time, so that a large file never becomes a tree.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "support/bytes.h"

namespace kernfit {

// A value. Each getter throws, naming the key, unless the value is of that type or null.
class Json {
 public:
  enum class Type : uint8_t { null, flag, integer, real, text, list, object };
  // A value's descendants follow it directly.
  struct Node {
    Type type = Type::null;
    uint32_t size = 1;  // Itself and its descendants.
    int64_t integer = 0;
    std::string key;
    std::string text;
  };

  explicit Json(const Node& node) : node_(&node), next_(&node + 1) {}

  std::string_view key() const { return node_->key; }
  bool is_null() const { return node_->type == Type::null; }
  bool is_text() const { return node_->type == Type::text; }
  bool is_object() const { return node_->type == Type::object; }
  // Throws for a key that is absent. Asking in the file's order is fastest.
  Json operator[](std::string_view key) const;
  // Null for a key that is absent.
  Json optional(std::string_view key) const;
  std::optional<bool> flag() const;
  std::optional<int64_t> integer(int64_t least, int64_t most) const;
  std::string_view text() const;
  std::vector<Json> items() const;

 private:
  const Node* find(std::string_view key) const;
  bool holds(Type type, std::string_view noun) const;

  const Node* node_;
  mutable const Node* next_;
};

// Whether a file that starts like this is a JSON object that opens with one of these keys.
bool opens_with_key(Bytes start, std::initializer_list<std::string_view> keys);

// Gives `take` the whole of a text as one value, with `key` for its key. Faults of syntax get their
// line.
void read_json(Bytes bytes, std::string_view key, const std::function<void(const Json&)>& take);

// Reads an object that has "schema": 1 and a list named `main_list`, in UTF-8 or UTF-16. Each item of each of
// its lists goes to `take`, under the list's key. Errors get their line. `what` names the expected file.
// `passed` is told of the parts of `bytes` that are no longer needed.
void read_json_lists(Bytes bytes, std::string_view main_list, std::string_view what,
                     const std::function<void(const Json&)>& take,
                     const std::function<void(Bytes)>& passed = {});

}  // namespace kernfit

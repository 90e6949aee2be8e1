#include "support/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <utility>

#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t deepest_nesting = 32;
constexpr size_t release_stretch = 8 << 20;
constexpr size_t telling_bytes = 256;

using Type = Json::Type;

// Builds each item of the document's lists, and each of its other members, in the same reused nodes.
class Items : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Items> {
 public:
  Items(std::string_view main_list, std::function<void(const Json&)> take)
      : main_list_(main_list), take_(std::move(take)) {}

  // Builds the whole document as one item, and hands it to nobody.
  explicit Items(std::string_view key) : started_(true), in_list_(true) { next().key = key; }

  Json last() const { return Json(nodes_.front()); }
  bool is_complete() const { return has_schema_ && has_main_list_; }

  bool Null() { return add(Type::null); }
  bool Bool(bool value) { return add(Type::flag, value ? 1 : 0); }
  bool Int(int value) { return add(Type::integer, value); }
  bool Uint(unsigned value) { return add(Type::integer, value); }
  bool Int64(int64_t value) { return add(Type::integer, value); }
  bool Uint64(uint64_t value) {
    return add(Type::integer, static_cast<int64_t>(std::min<uint64_t>(value, INT64_MAX)));
  }
  bool Double(double /*value*/) { return add(Type::real); }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    next().text.assign(text, size);
    return add(Type::text);
  }
  bool Key(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    // Rows repeat their keys, so the node mostly has this one already.
    if (std::string& key = next().key; key != std::string_view(text, size)) key.assign(text, size);
    return true;
  }
  bool StartObject() { return !std::exchange(started_, true) || open(Type::object); }
  bool EndObject(rapidjson::SizeType /*members*/) { return open_.empty() || close(); }
  bool StartArray() {
    if (!open_.empty() || in_list_ || !started_) return open(Type::list);
    has_main_list_ |= next().key == main_list_;
    return in_list_ = true;
  }
  bool EndArray(rapidjson::SizeType /*items*/) {
    return open_.empty() ? std::exchange(in_list_, false) : close();
  }

 private:
  Json::Node& next() {
    if (used_ == nodes_.size()) nodes_.emplace_back();
    return nodes_[used_];
  }

  bool add(Type type, int64_t integer = 0) {
    if (!started_) fail("it is not a JSON object");
    Json::Node& node = next();
    node.type = type;
    node.size = 1;
    node.integer = integer;
    if (!open_.empty() && nodes_[open_.back()].type == Type::list) node.key = nodes_[open_.back()].key;
    ++used_;
    if (open_.empty() && type < Type::list) finish();
    return true;
  }

  bool open(Type type) {
    if (open_.size() == deepest_nesting) fail("it is nested more than {} deep", deepest_nesting);
    add(type);
    open_.push_back(used_ - 1);
    return true;
  }

  bool close() {
    nodes_[open_.back()].size = static_cast<uint32_t>(used_ - open_.back());
    open_.pop_back();
    if (open_.empty()) finish();
    return true;
  }

  void finish() {
    used_ = 0;
    const Json value = last();
    if (in_list_) return take_(value);
    if (value.key() != "schema") return;
    if (const int64_t schema = value.integer(1, INT64_MAX).value_or(0); schema != 1)
      fail("it has schema {}, and this kernfit reads schema 1: use a newer kernfit", schema);
    has_schema_ = true;
  }

  std::string_view main_list_;
  std::function<void(const Json&)> take_ = [](const Json& /*item*/) {};
  std::vector<Json::Node> nodes_;
  std::vector<size_t> open_;
  size_t used_ = 0;
  bool started_ = false;
  bool in_list_ = false;
  bool has_schema_ = false;
  bool has_main_list_ = false;
};

void parse(std::string_view text, rapidjson::MemoryStream& stream, Items& items) {
  at_place([&] { return formatted("line {}", std::ranges::count(text.substr(0, stream.Tell()), '\n') + 1); },
           [&] {
             const rapidjson::ParseResult result = rapidjson::Reader().Parse(stream, items);
             if (!result.IsError()) return;
             if (stream.Tell() == text.size()) fail("the JSON is cut short");
             if (text.substr(stream.Tell()).starts_with("<<<<<<<")) fail("it has a merge conflict");
             fail("this is not valid JSON. {}", rapidjson::GetParseError_En(result.Code()));
           });
}

}  // namespace

const Json::Node* Json::find(std::string_view key) const {
  if (!holds(Type::object, "an object")) return nullptr;
  const Node* const end = node_ + node_->size;
  for (const Node* first : {next_, node_ + 1}) {
    for (const Node* member = first; member != end; member += member->size) {
      if (member->key != key) continue;
      next_ = member + member->size;
      return member;
    }
  }
  return nullptr;
}

bool Json::holds(Type type, std::string_view noun) const {
  if (node_->type != type && !is_null()) fail("\"{}\" is not {}", key(), noun);
  return !is_null();
}

Json Json::operator[](std::string_view key) const {
  const Node* member = find(key);
  if (member == nullptr) fail("an entry of \"{}\" has no \"{}\"", node_->key, key);
  return Json(*member);
}

Json Json::optional(std::string_view key) const {
  static const Node absent;
  const Node* member = find(key);
  return Json(member != nullptr ? *member : absent);
}

std::optional<bool> Json::flag() const {
  return holds(Type::flag, "true or false") ? std::optional(node_->integer != 0) : std::nullopt;
}

std::optional<int64_t> Json::integer(int64_t least, int64_t most) const {
  if (!holds(Type::integer, "a whole number")) return std::nullopt;
  if (node_->integer < least || node_->integer > most) fail("\"{}\" cannot be {}", key(), node_->integer);
  return node_->integer;
}

std::string_view Json::text() const { return holds(Type::text, "text") ? std::string_view(node_->text) : ""; }

std::vector<Json> Json::items() const {
  std::vector<Json> items;
  holds(Type::list, "a list");
  for (const Node* item = node_ + 1; item != node_ + node_->size; item += item->size)
    items.emplace_back(*item);
  return items;
}

bool opens_with_key(Bytes start, std::initializer_list<std::string_view> keys) {
  // Dropping all but printable ASCII also drops byte-order marks and the zeros of UTF-16.
  std::string text(start.substr(0, telling_bytes));
  std::erase_if(text, [](char c) { return c <= ' ' || c > '~'; });
  return text.starts_with('{') && std::ranges::any_of(keys, [&](std::string_view key) {
           return text.starts_with(formatted("{{\"{}\":", key));
         });
}

void read_json(Bytes bytes, std::string_view key, const std::function<void(const Json&)>& take) {
  std::string converted;
  const std::string_view text = as_utf8(bytes, converted);
  rapidjson::MemoryStream stream(text.data(), text.size());
  Items items(key);
  parse(text, stream, items);
  take(items.last());
}

void read_json_lists(Bytes bytes, std::string_view main_list, std::string_view what,
                     const std::function<void(const Json&)>& take, const std::function<void(Bytes)>& passed) {
  std::string converted;
  const std::string_view text = as_utf8(bytes, converted);
  rapidjson::MemoryStream stream(text.data(), text.size());
  size_t released = 0;
  const std::function<void(const Json&)> take_and_release = [&](const Json& item) {
    take(item);
    if (!passed || !converted.empty() || stream.Tell() < released + release_stretch) return;
    passed(text.substr(released, release_stretch));
    released += release_stretch;
  };
  Items items(main_list, take_and_release);
  parse(text, stream, items);
  if (!items.is_complete()) fail("it is not {}: it lacks \"schema\" or \"{}\"", what, main_list);
}

}  // namespace kernfit

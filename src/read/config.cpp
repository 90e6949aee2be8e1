// The only file that uses toml++.
#include "read/config.h"

#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include <algorithm>
#include <tuple>

#include "support/encoding.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

using Keys = std::vector<std::string>;

// toml++ recurses once for each part of a dotted key.
constexpr ptrdiff_t most_dots_in_line = 1000;

Keys launch_keys() {
  return {"block", "grid", "cluster", "shared", "opt_in", "cooperative", "non_portable_cluster"};
}

// A value, with its key for messages.
class Setting {
 public:
  Setting(const toml::node* node, std::string_view key, const std::string& path)
      : node_(node), key_(key), path_(path) {}

  explicit operator bool() const { return node_ != nullptr; }
  int line() const { return static_cast<int>(node_->source().begin.line); }
  Setting operator[](std::string_view key) const { return {table().get(key), key, path_}; }

  [[noreturn]] void refuse(std::string_view problem) const { fail("{}:{}: {}", path_, line(), problem); }

  // Gives the errors of `parse` this line.
  template <class Parse>
  auto parsed(const Parse& parse) const {
    return at_place([&] { return formatted("{}:{}: {}", path_, line(), key_); }, parse);
  }

  void allow_only(const Keys& keys) const {
    for (const auto& [key, value] : table()) {
      if (std::ranges::count(keys, key.str()) != 0) continue;
      const std::string hint = suggestion(key.str(), keys);
      fail("{}:{}: there is no key '{}' {}.{}", path_, key.source().begin.line, key.str(),
           key_.empty() ? "at the top level" : formatted("in {}", key_),
           hint.empty() ? formatted(" The keys there are {}.", joined(keys, ", ")) : hint);
    }
  }

  // One value stands for a list of one.
  std::vector<Setting> items() const {
    if (node_ == nullptr) return {};
    if (!node_->is_array()) return {*this};
    std::vector<Setting> items;
    for (const toml::node& item : *node_->as_array()) items.emplace_back(&item, key_, path_);
    return items;
  }

  std::string text() const {
    if (!node_->is_string()) expected("text in quotes");
    return node_->as_string()->get();
  }

  bool flag(bool otherwise = false) const {
    if (node_ == nullptr) return otherwise;
    if (!node_->is_boolean()) expected("true or false");
    return node_->as_boolean()->get();
  }

  int64_t number(int64_t most) const {
    const int64_t value = node_->is_integer() ? node_->as_integer()->get() : -1;
    if (value < 0 || value > most) expected(formatted("a whole number from 0 to {}", most));
    return value;
  }

  int64_t size() const {
    if (!node_->is_string()) return number(UINT32_MAX);
    return parsed([&] { return parse_size(text()); });
  }

  Dim3 shape() const {
    if (node_->is_string()) return parsed([&] { return Dim3::parse(text()); });
    const std::vector<Setting> sides = items();
    if (sides.empty() || sides.size() > 3) expected("one to three sizes, such as 256 or [16, 16]");
    const auto side = [&](size_t i) {
      return i < sides.size() ? static_cast<uint32_t>(sides[i].number(UINT32_MAX)) : 1;
    };
    return {side(0), side(1), side(2)};
  }

 private:
  [[noreturn]] void expected(std::string_view kind) const { refuse(formatted("{} takes {}", key_, kind)); }

  const toml::table& table() const {
    if (!node_->is_table()) expected("a table");
    return *node_->as_table();
  }

  const toml::node* node_;
  std::string_view key_;
  const std::string& path_;
};

std::vector<const Gpu*> gpus_in(const Setting& setting) {
  std::vector<const Gpu*> gpus;
  for (const Setting& item : setting.items()) {
    const std::string name = item.text();
    const Gpu* gpu = item.parsed([&] { return &find_gpu(name); });
    if (std::ranges::count(gpus, gpu) == 0) gpus.push_back(gpu);
  }
  if (setting && gpus.empty()) setting.refuse("gpus is empty: name a GPU, or leave the key out");
  return gpus;
}

int64_t amount_in(const Setting& setting, Measure measure) {
  switch (measure) {
    case Measure::unbounded: return setting.flag() ? 1 : 0;
    case Measure::occupancy: return setting.number(100);
    case Measure::max_block: return setting.number(max_block_threads);
    case Measure::registers: return setting.number(max_thread_registers);
    default: return setting.size();
  }
}

Amounts amounts_in(const Setting& table) {
  Amounts amounts{};
  if (!table) return amounts;
  Keys keys;
  for (const MeasureInfo& each : measures) keys.emplace_back(each.key);
  table.allow_only(keys);
  for (const MeasureInfo& each : measures) {
    if (const Setting amount = table[each.key]) amounts[each.measure] = amount_in(amount, each.measure);
  }
  return amounts;
}

// What a table leaves out of its launch comes from the defaults.
std::optional<Launch> launch_in(const Setting& table, const std::optional<Launch>& defaults) {
  if (std::ranges::none_of(launch_keys(), [&](const std::string& key) { return bool(table[key]); }))
    return std::nullopt;
  if (!table["block"] && !defaults) table.refuse("this launch has no block: give one here, or in [defaults]");
  Launch launch = defaults.value_or(Launch());
  if (const Setting block = table["block"]) launch.block = block.shape();
  if (const Setting grid = table["grid"]) launch.grid = grid.shape();
  if (const Setting cluster = table["cluster"]) launch.cluster = cluster.shape();
  if (const Setting shared = table["shared"]) launch.dynamic_shared = shared.size();
  launch.opt_in = table["opt_in"].flag(launch.opt_in);
  launch.cooperative = table["cooperative"].flag(launch.cooperative);
  launch.non_portable_cluster = table["non_portable_cluster"].flag(launch.non_portable_cluster);
  return launch;
}

KernelRule rule_in(const Setting& table, Keys keys, const std::optional<Launch>& defaults) {
  std::ranges::copy(launch_keys(), std::back_inserter(keys));
  keys.insert(keys.end(), {"budget", "allow"});
  table.allow_only(keys);
  return {.launch = launch_in(table, defaults),
          .budget = amounts_in(table["budget"]),
          .allowance = amounts_in(table["allow"])};
}

KernelRule kernel_rule_in(const Setting& table, const std::optional<Launch>& defaults) {
  KernelRule rule = rule_in(table, {"name", "gpus", "optional"}, defaults);
  for (const Setting& name : table["name"].items()) {
    const std::string text = name.text();
    rule.patterns.push_back(name.parsed([&] { return Pattern(text); }));
    rule.lines.push_back(name.line());
  }
  if (rule.patterns.empty()) table.refuse("this [[kernel]] has no name");
  rule.optional = table["optional"].flag();
  rule.gpus = gpus_in(table["gpus"]);
  return rule;
}

bool is_beyond_ascii(char c) { return static_cast<signed char>(c) < 0; }

// toml++ is undefined on some letters where it looks for white space, as it does in a continued string.
void refuse_hard_lines(std::string_view text, const std::string& path) {
  int line = 0;
  bool continued = false;
  for (const std::string_view each : split(text, '\n')) {
    ++line;
    if (std::ranges::count(each, '.') > most_dots_in_line)
      fail("{}:{}: a line may have at most {} dots", path, line, most_dots_in_line);
    const std::string_view content = trimmed(each);
    if (content.empty()) continue;
    if (continued && is_beyond_ascii(content.front()))
      fail("{}:{}: after a backslash, a line must begin with an ASCII character", path, line);
    continued = content.ends_with('\\');
  }
}

toml::table parse(Bytes bytes, const std::string& path) {
  std::string converted;
  const std::string_view text = at_place([&] { return path; }, [&] { return as_utf8(bytes, converted); });
  refuse_hard_lines(text, path);
  // toml++ also looks for white space outside strings and comments. A "?" is a plain error there.
  std::string ascii(text);
  std::ranges::replace_if(ascii, is_beyond_ascii, '?');
  try {
    if (ascii != text) std::ignore = toml::parse(ascii);
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    fail("{}:{}: {}", path, error.source().begin.line,
         ascii == text
             ? std::string(error.description())
             : replaced(error.description(), "'?'", "a character outside ASCII, such as a curly quote"));
  }
}

}  // namespace

Rules read_config(Bytes toml, const std::string& path) {
  const toml::table document = parse(toml, path);
  const Setting top(&document, "", path);
  if (const Setting schema = top["schema"]; schema && schema.number(INT32_MAX) != 1)
    schema.refuse("this kernfit reads only schema 1: use a newer kernfit");
  top.allow_only({"schema", "gpus", "launches", "fail_on", "defaults", "kernel"});
  Rules rules{.path = path, .gpus = gpus_in(top["gpus"])};
  for (const Setting& file : top["launches"].items()) rules.launch_files.push_back(file.text());
  if (const Setting gate = top["fail_on"]) {
    Keys words;
    for (const Setting& word : gate.items()) words.push_back(word.text());
    rules.gate = gate.parsed([&] { return Gate::parse(words); });
  }
  if (const Setting defaults = top["defaults"]) rules.defaults = rule_in(defaults, {}, std::nullopt);
  for (const Setting& table : top["kernel"].items())
    rules.kernels.push_back(kernel_rule_in(table, rules.defaults.launch));
  return rules;
}

}  // namespace kernfit

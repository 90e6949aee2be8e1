#include "read/saved_report.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "model/figure_keys.h"
#include "model/gpu.h"
#include "read/saved_launches.h"
#include "support/error.h"
#include "support/json.h"

namespace kernfit {
namespace {

constexpr int64_t largest_figure = int64_t{1} << 40;

// The value, up to `last`, that `to_text` spells this way.
template <class Enum>
Enum named(const Json& json, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (to_text(static_cast<Enum>(value)) == json.text()) return static_cast<Enum>(value);
  }
  fail("\"{}\" cannot be \"{}\"", json.key(), json.text());
}

Arch arch_in(const Json& json) {
  const std::optional<Arch> arch = json.is_null() ? Arch() : Arch::parse(json.text());
  if (!arch) fail("\"{}\" cannot be \"{}\"", json.key(), json.text());
  return *arch;
}

std::optional<int> count_in(const Json& json, int least, int most) {
  const std::optional<int64_t> count = json.integer(least, most);
  return count ? std::optional(static_cast<int>(*count)) : std::nullopt;
}

Figure figure_in(const Json& json) {
  // ptxas can print a negative number of spilled bytes.
  const std::optional<int64_t> value =
      json.integer(json.key().starts_with("spill") ? -largest_figure : 0,
                   json.key().ends_with("registers") ? max_thread_registers + 1 : largest_figure);
  return value ? Figure::exact(*value) : Figure();
}

Name name_in(const Json& json) {
  if (json.text().empty()) fail("\"{}\" is empty", json.key());
  return Name(json.text());
}

void read_figures(const Json& row, Function& function) {
  for (const auto& [key, member] : figure_keys) function.*member = figure_in(row[key]);
  function.unbounded = named(row["unbounded_by"], Unbounded::reported);
  for (const auto& [list, certainty] :
       {std::pair("estimates", Certainty::estimate), std::pair("lower_bounds", Certainty::lower_bound)}) {
    for (const Json& key : row[list].items()) {
      const auto* figure = std::ranges::find(figure_keys, key.text(), &FigureKey::key);
      if (figure != figure_keys.end()) (function.*figure->member).weaken(certainty);
    }
  }
  function.doubt = row["doubt"].text();
}

Bounds bounds_in(const Json& row) {
  Bounds bounds;
  bounds.max_threads = count_in(row["launch_bounds"], 1, max_block_threads);
  bounds.register_cap = count_in(row["register_cap"], 0, max_thread_registers);
  bounds.required_block = shape_in(row["required_block"]);
  bounds.cluster = shape_in(row["cluster"]);
  bounds.max_cluster_blocks = count_in(row["max_cluster_blocks"], 0, UINT16_MAX);
  const std::string_view mode = row["cluster_mode"].text();
  bounds.needs_cluster = !mode.empty();
  bounds.grid_counts_clusters = mode == "grid_of_clusters";
  return bounds;
}

// Where a function is. With its name and the kernel that embeds it, that tells it from every other.
struct Home {
  size_t input = 0;  // The hash of its interned text.
  int copy = 0;
  Arch arch;
  Origin origin = Origin::machine_code;
  Arch only_for;

  auto operator<=>(const Home&) const = default;
};

using Identity = std::tuple<size_t, size_t, Home>;

struct PendingCall {
  size_t module;
  size_t function;
  size_t call;
  Identity target;
};

class ReportReader {
 public:
  explicit ReportReader(std::string_view path) : path_(path) {}

  void take(const Json& item) {
    if (item.key() == "functions") read_function(item);
    if (item.key() == "without_machine_code") read_unread(item);
    if (item.key() == "findings" && item["from_input"].flag() == true) read_finding(item);
    if (item.key() == "errors")
      program_.errors.push_back(formatted("{}: it was saved with an error: {}", path_, item.text()));
  }

  Program finish() {
    std::unordered_set<size_t> called;
    for (const PendingCall& call : calls_) called.insert(std::get<0>(call.target));
    std::map<Identity, const Function*> targets;
    for (const auto& [key, index] : modules_) {
      for (const Function& function : program_.modules[index].functions) {
        if (called.contains(function.name.hash()))
          targets.try_emplace({function.name.hash(), function.within.hash(), std::get<Home>(key)}, &function);
      }
    }
    // A narrowed report may lack a callee, whose call then has no target.
    for (const PendingCall& call : calls_) {
      if (const auto found = targets.find(call.target); found != targets.end())
        program_.modules[call.module].functions[call.function].calls[call.call].target = found->second;
    }
    // Copies of one name are listed in the order of their modules. Moving a module leaves its functions in
    // place.
    std::map<std::pair<int, size_t>, Module> by_copy;
    for (const auto& [key, index] : modules_)
      by_copy[{std::get<Home>(key).copy, index}] = std::move(program_.modules[index]);
    program_.modules.clear();
    for (auto& [copy, module] : by_copy) program_.modules.push_back(std::move(module));
    return std::move(program_);
  }

 private:
  using ModuleKey =
      std::tuple<Home, size_t, Linkage, std::optional<bool>, std::optional<int64_t>, std::optional<Launch>>;

  uint64_t bundle_of(Name input, int copy) {
    uint64_t& bundle = bundles_[{input.hash(), copy}];
    if (bundle == 0) bundle = new_bundle();
    return bundle;
  }

  size_t module_of(const Json& row, const Json& from, Name input, const Home& home) {
    const Json launch = from.optional("launch");
    const Json other_file = from.optional("file");
    Name file = other_file.is_null() ? input : Name(other_file.text());
    if (from.optional("loose").flag() == true) file = Name();
    Module module{.arch = home.arch,
                  .origin = home.origin,
                  .linkage = named(from["linkage"], Linkage::whole_program),
                  .debug = row["debug"].flag(),
                  .user_constant = figure_in(row["user_constant"]),
                  .jit_launch = launch.is_null() ? std::nullopt : std::optional(launch_in(launch)),
                  .saved = true,
                  .saved_for = home.only_for};
    const auto [found, added] = modules_.try_emplace(
        {home, file.hash(), module.linkage, module.debug, module.user_constant.optional(), module.jit_launch},
        program_.modules.size());
    if (added) {
      module.place = {std::string(input.mangled()), std::string(file.mangled()), bundle_of(input, home.copy)};
      program_.modules.push_back(std::move(module));
    }
    return found->second;
  }

  void read_function(const Json& row) {
    // A report does not say which definitions are weak, so any may be.
    Function function{.name = name_in(row["name"]), .binding = Binding::weak};
    function.kind = named(row["kind"], FunctionKind::device);
    Home home{.arch = arch_in(row["arch"])};
    const Name input(row["input"].text());
    function.within = Name(row["within"].text());
    const std::optional<bool> final = row["final"].flag();
    function.finality = !final ? Finality::unknown : (*final ? Finality::final : Finality::not_final);
    read_figures(row, function);
    function.bounds = bounds_in(row);
    const std::vector<Json> calls = row["calls"].items();
    const Json from = row["from"];
    home.input = input.hash();
    home.origin = named(from["origin"], Origin::log);
    home.copy = count_in(from.optional("copy"), 0, INT32_MAX).value_or(0);
    home.only_for = arch_in(from.optional("only_for"));
    function.bounds.known = home.origin != Origin::log;
    // Two cards of one capability list the same function twice.
    if (home.only_for.known() &&
        !narrowed_.emplace(function.name.hash(), function.within.hash(), home).second)
      return;
    const size_t module = module_of(row, from, input, home);
    std::vector<Function>& functions = program_.modules[module].functions;
    for (const Json& call : calls) {
      const Name callee = name_in(call["name"]);
      function.calls.push_back({callee, named(call["kind"], CallKind::external)});
      const Json to = call.optional("to");
      if (to.is_null()) continue;
      Home there = home;
      there.copy = count_in(to.optional("copy"), 0, INT32_MAX).value_or(0);
      if (const Json other = to.optional("input"); !other.is_null()) there.input = Name(other.text()).hash();
      if (const Json other = to.optional("arch"); !other.is_null()) there.arch = arch_in(other);
      const Name owner = function.within.empty() ? function.name : function.within;
      const Name within = to.optional("embedded").flag() == true ? owner : Name();
      calls_.push_back(
          {module, functions.size(), function.calls.size() - 1, {callee.hash(), within.hash(), there}});
    }
    functions.push_back(std::move(function));
  }

  void read_unread(const Json& entry) {
    const Name input(entry["input"].text());
    const bool alone = entry["alone"].flag() == true;
    // Which kernels it is for is not saved. Any of the input's may have it, which can only add doubt.
    program_.unread.push_back(
        {.place = {std::string(input.mangled()), "", alone ? new_bundle() : bundle_of(input, 0)},
         .kind = named(entry["kind"], CodeKind::other),
         .arch = arch_in(entry["arch"]),
         .assembled = entry["assembled"].flag() == true,
         .accompanied = !alone});
  }

  void read_finding(const Json& entry) {
    Finding finding{std::string(entry["code"].text()), named(entry["severity"], Severity::note),
                    std::string(entry["message"].text()), std::string(entry["next_step"].text())};
    for (const Json& name : entry["functions"].items()) finding.functions.push_back(name_in(name));
    program_.findings.push_back(std::move(finding));
  }

  std::string_view path_;
  Program program_;
  std::map<ModuleKey, size_t> modules_;
  std::map<std::pair<size_t, int>, uint64_t> bundles_;
  std::set<Identity> narrowed_;
  std::vector<PendingCall> calls_;
};

}  // namespace

bool is_saved_json(Bytes start) { return opens_with_key(start, {"schema", "errors"}); }

Program read_saved_report(Bytes json, std::string_view path, const std::function<void(Bytes)>& passed) {
  ReportReader reader(path);
  read_json_lists(
      json, "functions", "a report from `kernfit report --format json`",
      [&](const Json& item) { reader.take(item); }, passed);
  return reader.finish();
}

}  // namespace kernfit

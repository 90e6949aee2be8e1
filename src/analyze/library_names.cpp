#include "analyze/library_names.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Every old instance of a family is set against every new one.
constexpr size_t most_comparisons = 1'000'000;

bool mentions_library(Name name) {
  return std::ranges::any_of(std::array{"3cub", "6thrust", "4cuda"},
                             [&](const char* scope) { return contains(name.mangled(), scope); });
}

// Releases change the types of their offsets, and their flags and sizes.
bool is_loose(std::string_view word) {
  constexpr auto words =
      std::to_array<std::string_view>({"void", "bool", "int", "long", "unsigned", "const"});
  return is_digit(word.front()) || std::ranges::count(words, word) != 0;
}

std::string later_spelling(const std::string& word) {
  constexpr auto spellings = std::to_array<std::pair<std::string_view, const char*>>(
      {{"false", "0"}, {"true", "1"}, {"Sum", "plus"}, {"Max", "maximum"}, {"Min", "minimum"}});
  const auto* found = std::ranges::find(spellings, word, &std::pair<std::string_view, const char*>::first);
  return found == spellings.end() ? word : found->second;
}

struct Instance {
  Name name;
  std::set<std::string> family;  // The words that no release changes.
  std::vector<size_t> pairs;     // The hash of each word with the one before it, sorted.

  Instance() = default;
  explicit Instance(Name of) : name(of), family{std::string(of.bare())} {
    const std::string_view text = of.qualified();
    bool in_library = false;
    std::string previous;
    for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
      for (end = start; end < text.size() && is_word(text[end]);) ++end;
      if (end == start) continue;
      std::string word(text.substr(start, end - start));
      // A member of a template, such as a policy, counts as the library's.
      in_library |= text.substr(0, start).ends_with(">::");
      if (text.substr(end).starts_with("::")) {
        in_library |= word == "cub" || word == "thrust" || word == "cuda";
        continue;
      }
      if (in_library || word == "true" || word == "false") word = later_spelling(word);
      // Thrust has one kernel for many algorithms, whose first argument names the algorithm.
      if ((!in_library && !is_loose(word)) || previous == "_kernel_agent") family.insert(word);
      if (in_library && lowercase(word).starts_with("policy")) word = "policy";
      pairs.push_back(std::hash<std::string>()(previous.append(" ").append(word)));
      previous = std::move(word);
      in_library = false;
    }
    std::ranges::sort(pairs);
  }

  size_t distance_to(const Instance& other) const {
    std::vector<size_t> apart;
    std::ranges::set_symmetric_difference(pairs, other.pairs, std::back_inserter(apart));
    return apart.size();
  }
};

using Instances = std::vector<const Instance*>;

// Null unless one is nearer than all the others.
const Instance* nearest(const Instance& instance, const Instances& others) {
  const Instance* best = nullptr;
  std::optional<size_t> least;
  for (const Instance* other : others) {
    const size_t distance = instance.distance_to(*other);
    if (least && distance > *least) continue;
    best = distance == least ? nullptr : other;
    least = distance;
  }
  return best;
}

std::vector<Instance> instances_of(std::vector<Name> names) {
  std::erase_if(names, [](Name name) { return !mentions_library(name); });
  std::vector<Instance> instances(names.size());
  parallel_for_small(names.size(), [&](size_t i) { instances[i] = Instance(names[i]); });
  return instances;
}

}  // namespace

std::string_view library_version(Name name) {
  constexpr size_t digits = 6;
  for (const std::string_view marker : {"CUB_", "THRUST_"}) {
    const size_t at = name.mangled().find(marker);
    if (at == std::string_view::npos) continue;
    const std::string_view version = name.mangled().substr(at + marker.size(), digits);
    if (to_integer(version)) return version;
  }
  return "";
}

std::unordered_map<Name, Name> across_library_versions(const std::vector<Name>& gone,
                                                       const std::vector<Name>& come) {
  std::unordered_map<Name, Name> successors;
  if (gone.empty() || come.empty()) return successors;
  const std::array sides{instances_of(gone), instances_of(come)};
  std::map<std::set<std::string>, std::array<Instances, 2>> families;
  for (size_t side = 0; side < sides.size(); ++side) {
    for (const Instance& instance : sides[side]) families[instance.family][side].push_back(&instance);
  }
  for (const auto& [family, members] : families) {
    if (members[0].size() * members[1].size() > most_comparisons) continue;
    for (const Instance* was : members[0]) {
      const Instance* now = nearest(*was, members[1]);
      if (now != nullptr && library_version(was->name) != library_version(now->name) &&
          nearest(*now, members[0]) == was)
        successors[was->name] = now->name;
    }
  }
  return successors;
}

}  // namespace kernfit

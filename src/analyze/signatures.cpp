#include "analyze/signatures.h"

#include <algorithm>

#include "support/parallel.h"

namespace kernfit {
namespace {

std::vector<Name> only_in(const std::unordered_set<Name>& own, const std::unordered_set<Name>& other) {
  std::vector<Name> names;
  std::ranges::copy_if(own, std::back_inserter(names), [&](Name name) { return !other.contains(name); });
  return names;
}

// The name is empty where several overloads share a qualified name.
std::unordered_map<std::string_view, Name> by_qualified_name(const std::vector<Name>& names) {
  parallel_for_small(names.size(), [&](size_t i) { names[i].qualified(); });
  std::unordered_map<std::string_view, Name> found;
  for (const Name name : names) {
    if (const auto [entry, added] = found.try_emplace(name.qualified(), name); !added) entry->second = {};
  }
  return found;
}

}  // namespace

std::unordered_map<Name, Name> changed_signatures(const std::unordered_set<Name>& before,
                                                  const std::unordered_set<Name>& after) {
  std::unordered_map<Name, Name> changed;
  const std::vector<Name> gone = only_in(before, after);
  const std::vector<Name> come = only_in(after, before);
  if (gone.empty() || come.empty()) return changed;
  std::unordered_map<std::string_view, Name> successors = by_qualified_name(come);
  for (const auto& [qualified, name] : by_qualified_name(gone)) {
    if (const Name successor = successors[qualified]; !name.empty() && !successor.empty())
      changed[name] = successor;
  }
  return changed;
}

}  // namespace kernfit

#include "analyze/pairing.h"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>
#include <utility>

#include "analyze/library_names.h"
#include "analyze/policy.h"
#include "analyze/signatures.h"
#include "model/input_name.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

struct Entry {
  size_t name = 0;
  uintptr_t target = 0;
  bool is_after = false;
  const Row* row = nullptr;

  auto operator<=>(const Entry&) const = default;
};

// One of several kernels of a name.
struct Copy {
  const Row* row;
  std::string_view unit;
  std::string_view input;
  char suffix;
  // Everything that is compared, so that copies which agree here can stand in for each other.
  std::array<std::pair<int64_t, Certainty>, measures.size()> figures{};

  explicit Copy(const Row* of)
      : row(of),
        unit(of->function->name.unit()),
        input(without_folders(of->module().place.input)),
        suffix(of->module().arch.suffix) {
    std::ranges::transform(measure(*of), figures.begin(),
                           [](Figure figure) { return std::pair(figure.value, figure.certainty); });
  }
};

using CopyList = std::vector<const Copy*>;
using CopyPair = std::pair<const Copy*, const Copy*>;

// Pairs the copies for which `key_of` agrees, in the order of their figures, and leaves the others.
template <class KeyOf>
void pair_by(const KeyOf& key_of, CopyList& before, CopyList& after, std::vector<CopyPair>& pairs) {
  if (before.empty() || after.empty()) return;
  const auto precedes = [&](const Copy* a, const Copy* b) {
    const auto relation = key_of(*a) <=> key_of(*b);
    return relation != 0 ? relation < 0 : std::tie(a->figures, a) < std::tie(b->figures, b);
  };
  std::ranges::sort(before, precedes);
  std::ranges::sort(after, precedes);
  for (size_t i = 0, j = 0; i < before.size() && j < after.size();) {
    const auto relation = key_of(*before[i]) <=> key_of(*after[j]);
    if (relation == 0) {
      pairs.emplace_back(std::exchange(before[i++], nullptr), std::exchange(after[j++], nullptr));
    } else {
      ++(relation < 0 ? i : j);
    }
  }
  std::erase(before, nullptr);
  std::erase(after, nullptr);
}

void pair_copies(std::span<const Entry> group, std::vector<RowPair>& pairs) {
  std::vector<Copy> copies;
  copies.reserve(group.size());
  CopyList before;
  CopyList after;
  for (const Entry& entry : group)
    (entry.is_after ? after : before).push_back(&copies.emplace_back(entry.row));
  const auto likeness = [](const Copy& c) { return std::tie(c.unit, c.suffix, c.figures); };
  std::vector<CopyPair> paired;
  pair_by([](const Copy& c) { return std::tie(c.unit, c.input, c.suffix, c.figures); }, before, after,
          paired);
  pair_by([](const Copy& c) { return std::tie(c.unit, c.input, c.suffix); }, before, after, paired);
  pair_by(likeness, before, after, paired);
  pair_by([](const Copy& c) { return c.unit; }, before, after, paired);
  pair_by([](const Copy& c) { return std::tie(c.suffix, c.figures); }, before, after, paired);
  pair_by([](const Copy&) { return 0; }, before, after, paired);

  // One more or one fewer unit that instantiates a template is no change to the kernel.
  std::map<decltype(likeness(copies.front())), const Row*> twins;
  for (const auto& [was, now] : paired) {
    pairs.push_back({was->row, now->row});
    const Copy& twin = before.empty() ? *was : *now;
    twins.emplace(likeness(twin), twin.row);
  }
  const auto twin_of = [&](const Copy* copy) {
    const auto found = twins.find(likeness(*copy));
    return found == twins.end() ? nullptr : found->second;
  };
  for (const Copy* copy : before) pairs.push_back({copy->row, twin_of(copy)});
  for (const Copy* copy : after) pairs.push_back({twin_of(copy), copy->row});
}

template <class Key, class Visit>
void for_each_run(std::span<const Entry> entries, Key Entry::* key, const Visit& visit) {
  for (auto first = entries.begin(), last = first; first != entries.end(); first = last) {
    last =
        std::find_if(first, entries.end(), [&](const Entry& entry) { return entry.*key != (*first).*key; });
    visit(std::span(first, last));
  }
}

// Takes the entries of one name.
void pair_targets(std::span<const Entry> named, Pairing& pairing) {
  std::vector<RowPair>& pairs = pairing.pairs;
  const size_t first = pairs.size();
  for_each_run(named, &Entry::target, [&](std::span<const Entry> group) {
    if (group.size() == 2 && !group[0].is_after && group[1].is_after) {
      pairs.push_back({group[0].row, group[1].row});
    } else {
      pair_copies(group, pairs);
    }
  });
  for (size_t i = first; i < pairs.size(); ++i) {
    if (pairs[i].after != nullptr) continue;
    const Row& old = *pairs[i].before;
    Stranded stranded{i};
    for (const Entry& entry : named) {
      const Function* kernel = entry.row->function;
      // A private kernel of another file is another kernel.
      if (!entry.is_after || !kernel->module->arch.known() ||
          kernel->name.unit() != old.function->name.unit())
        continue;
      stranded.built.push_back(kernel);
      if (entry.row->gpu != old.gpu) continue;
      stranded.built.clear();
      break;
    }
    if (old.gpu != nullptr && !stranded.built.empty()) pairing.stranded.push_back(std::move(stranded));
  }
}

// Gives a kernel whose name changed its new one. Takes sorted entries, and leaves them so.
void follow_renames(std::vector<Entry>& entries) {
  std::array<std::vector<Name>, 2> one_sided;
  std::array<std::unordered_set<Name>, 2> stable;
  for_each_run(entries, &Entry::name, [&](std::span<const Entry> named) {
    const Entry& first = named.front();
    if (std::ranges::count(named, !first.is_after, &Entry::is_after) != 0) return;
    const size_t side = first.is_after ? 1 : 0;
    stable[side].insert(one_sided[side].emplace_back(first.row->function->name).stable());
  });
  std::unordered_map<size_t, size_t> successors;
  std::unordered_set<Name> followed;
  for (const auto& [was, now] : changed_signatures(stable[0], stable[1])) {
    successors[was.hash()] = now.hash();
    followed.insert({was, now});
  }
  for (std::vector<Name>& names : one_sided)
    std::erase_if(names, [&](Name name) { return followed.contains(name.stable()); });
  for (const auto& [was, now] : across_library_versions(one_sided[0], one_sided[1]))
    successors[was.stable().hash()] = now.stable().hash();
  if (successors.empty()) return;
  for (Entry& entry : entries) {
    if (const auto found = successors.find(entry.name); found != successors.end()) entry.name = found->second;
  }
  std::ranges::sort(entries);
}

}  // namespace

Pairing pair_kernels(const std::vector<Row>& before, const std::vector<Row>& after) {
  std::vector<Entry> entries(before.size() + after.size());
  parallel_for_small(entries.size(), [&](size_t i) {
    const bool is_after = i >= before.size();
    const Row& row = is_after ? after[i - before.size()] : before[i];
    if (row.function->kind == FunctionKind::device) return;
    const uintptr_t target = row.gpu != nullptr ? reinterpret_cast<uintptr_t>(row.gpu)
                                                : static_cast<uintptr_t>(row.module().arch.sm);
    entries[i] = {row.function->name.stable().hash(), target, is_after, &row};
  });
  std::erase_if(entries, [](const Entry& entry) { return entry.row == nullptr; });
  std::ranges::sort(entries);
  follow_renames(entries);
  Pairing pairing;
  for_each_run(entries, &Entry::name, [&](std::span<const Entry> named) { pair_targets(named, pairing); });
  return pairing;
}

}  // namespace kernfit

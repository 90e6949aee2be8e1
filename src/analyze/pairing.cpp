#include "analyze/pairing.h"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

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

auto figures_of(const Row* row) {
  const Function& kernel = *row->function;
  return std::array<int64_t, 7>{kernel.registers.value,    kernel.stack.value,
                                row->worst_spill_bytes(),  kernel.static_shared.value,
                                kernel.code_size.value,    row->largest_block().value_or(0),
                                kernel.module->arch.suffix};
}

// Pairs the copies for which `key_of` agrees, in the order of their figures, and leaves the others.
template <class KeyOf>
void pair_by(const KeyOf& key_of, std::vector<const Row*>& before, std::vector<const Row*>& after,
             std::vector<RowPair>& pairs) {
  if (before.empty() || after.empty()) return;
  const auto order = [&](const Row* row) { return std::tuple(key_of(row), figures_of(row), row); };
  std::ranges::sort(before, {}, order);
  std::ranges::sort(after, {}, order);
  for (size_t i = 0, j = 0; i < before.size() && j < after.size();) {
    const auto relation = key_of(before[i]) <=> key_of(after[j]);
    if (relation == 0) {
      pairs.push_back({std::exchange(before[i++], nullptr), std::exchange(after[j++], nullptr)});
    } else {
      ++(relation < 0 ? i : j);
    }
  }
  std::erase(before, nullptr);
  std::erase(after, nullptr);
}

void pair_copies(std::span<const Entry> group, std::vector<RowPair>& pairs) {
  std::vector<const Row*> before;
  std::vector<const Row*> after;
  for (const Entry& entry : group) (entry.is_after ? after : before).push_back(entry.row);
  const auto unit = [](const Row* row) { return row->function->name.unit(); };
  const auto place = [&](const Row* row) {
    return std::tuple(unit(row), without_folders(row->module().place.input), row->module().arch.suffix);
  };
  const size_t first = pairs.size();
  pair_by([&](const Row* row) { return std::pair(place(row), figures_of(row)); }, before, after, pairs);
  pair_by(place, before, after, pairs);
  pair_by([&](const Row* row) { return std::pair(unit(row), figures_of(row)); }, before, after, pairs);
  pair_by(unit, before, after, pairs);
  pair_by(figures_of, before, after, pairs);
  pair_by([](const Row*) { return 0; }, before, after, pairs);

  // One more or one fewer unit that instantiates a template is no change to the kernel.
  const auto paired = static_cast<ptrdiff_t>(pairs.size());
  const auto twin_of = [&](const Row* row, const Row* RowPair::* side) -> const Row* {
    const auto end = pairs.begin() + paired;
    const auto twin = std::find_if(pairs.begin() + static_cast<ptrdiff_t>(first), end, [&](RowPair pair) {
      return figures_of(pair.*side) == figures_of(row) && unit(pair.*side) == unit(row);
    });
    return twin == end ? nullptr : (*twin).*side;
  };
  for (const Row* row : before) pairs.push_back({row, twin_of(row, &RowPair::after)});
  for (const Row* row : after) pairs.push_back({twin_of(row, &RowPair::before), row});
}

}  // namespace

std::vector<RowPair> pair_kernels(const std::vector<Row>& before, const std::vector<Row>& after) {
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
  std::vector<RowPair> pairs;
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last = std::find_if(first, entries.end(), [&](const Entry& entry) {
      return entry.name != first->name || entry.target != first->target;
    });
    if (last - first == 2 && !first[0].is_after && first[1].is_after) {
      pairs.push_back({first[0].row, first[1].row});
    } else {
      pair_copies({first, last}, pairs);
    }
    first = last;
  }
  return pairs;
}

}  // namespace kernfit

#include "analyze/copies.h"

#include <algorithm>
#include <map>
#include <span>

#include "model/input_name.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

using Numbers = std::vector<std::pair<const Function*, int>>;

// Names and inputs count as --portable writes them, so that the numbers suit both forms.
Numbers number_one_name(std::span<const Row> rows) {
  using Kin = std::pair<size_t, std::string_view>;
  std::vector<std::tuple<Kin, std::string_view, const Module*, const Function*>> all;
  all.reserve(rows.size());
  for (const Row& row : rows) {
    const std::string& input = row.module().place.input;
    all.emplace_back(Kin(row.function->within.portable().hash(), without_folders(input)), input,
                     &row.module(), row.function);
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  Numbers numbers;
  std::map<std::tuple<uint64_t, Arch, Origin, Arch>, int> repeats;
  std::map<std::pair<uint64_t, int>, int> number_of;
  for (size_t i = 0; i < all.size(); ++i) {
    const auto& [kin, input, module, function] = all[i];
    if (i > 0 && kin != std::get<Kin>(all[i - 1])) {
      repeats.clear();
      number_of.clear();
    }
    const int repeat = repeats[{module->place.bundle, module->arch, module->origin, module->saved_for}]++;
    const int number =
        number_of.try_emplace({module->place.bundle, repeat}, static_cast<int>(number_of.size()))
            .first->second;
    if (number != 0) numbers.emplace_back(function, number);
  }
  return numbers;
}

}  // namespace

Copies number_copies(const std::vector<Row>& rows) {
  std::vector<size_t> starts;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Name name = rows[i].function->name;
    const Name previous = i > 0 ? rows[i - 1].function->name : Name();
    if (i == 0 || (name != previous && name.portable() != previous.portable())) starts.push_back(i);
  }
  std::vector<Numbers> numbers(starts.size());
  starts.push_back(rows.size());
  parallel_for_small(numbers.size(), [&](size_t i) {
    const size_t count = starts[i + 1] - starts[i];
    if (count > 1) numbers[i] = number_one_name(std::span(rows).subspan(starts[i], count));
  });
  Copies copies;
  for (const Numbers& some : numbers) copies.insert(some.begin(), some.end());
  return copies;
}

}  // namespace kernfit

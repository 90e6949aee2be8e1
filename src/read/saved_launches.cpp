#include "read/saved_launches.h"

#include <algorithm>

#include "support/error.h"

namespace kernfit {

std::optional<Dim3> shape_in(const Json& json) {
  if (json.is_null()) return std::nullopt;
  if (json.is_text()) return at_place([&] { return json.key(); }, [&] { return Dim3::parse(json.text()); });
  const std::vector<Json> sides = json.items();
  if (sides.size() != 3 || std::ranges::any_of(sides, &Json::is_null))
    fail("\"{}\" is not a list of three sizes", json.key());
  const auto side = [&](size_t i) { return static_cast<uint32_t>(*sides[i].integer(0, UINT32_MAX)); };
  return Dim3{side(0), side(1), side(2)};
}

Launch launch_in(const Json& json) {
  const std::optional<Dim3> block = shape_in(json["block"]);
  if (!block) fail("\"block\" is null");
  return {.block = *block,
          .grid = shape_in(json["grid"]),
          .cluster = shape_in(json["cluster"]),
          .dynamic_shared = json["dynamic_shared"].integer(0, int64_t{1} << 52).value_or(0),
          .opt_in = json["opt_in"].flag() == true,
          .cooperative = json["cooperative"].flag() == true,
          .non_portable_cluster = json["non_portable_cluster"].flag() == true};
}

void read_saved_launches(Bytes json, RecordedLaunches& launches) {
  read_json_lists(json, "launches", "a file from `kernfit run --save`", [&](const Json& item) {
    if (item.key() != "launches") return;
    const Name kernel(item["name"].text());
    if (kernel.empty()) fail("\"name\" is empty");
    launches[kernel.stable()].push_back({kernel.unit(), launch_in(item)});
  });
}

}  // namespace kernfit

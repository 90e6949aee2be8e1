#include "load/triton.h"

#include <algorithm>

#include "model/gpu.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Triton asks for the non-portable cluster size only at this many blocks.
constexpr uint32_t non_portable_blocks = 16;

uint32_t count_in(const Json& json, int64_t least, int64_t most = 1 << 20) {
  const std::optional<int64_t> count = json.integer(least, most);
  if (!count) fail("\"{}\" is null", json.key());
  return static_cast<uint32_t>(*count);
}

std::optional<Dim3> cluster_of(const Json& metadata) {
  const Json given = metadata.optional("num_ctas");
  const uint32_t blocks = given.is_null() ? 1 : count_in(given, 1);
  if (blocks == 1) return std::nullopt;
  const std::vector<Json> shape = metadata.optional("cluster_dims").items();
  if (shape.size() != 3) return Dim3{blocks};
  return Dim3{count_in(shape[0], 1), count_in(shape[1], 1), count_in(shape[2], 1)};
}

std::optional<TritonKernel> kernel_in(const Json& metadata) {
  // Tuning tables have these keys too, deeper down.
  if (!metadata.is_object() || metadata.optional("num_warps").is_null() ||
      metadata.optional("shared").is_null())
    return std::nullopt;
  Launch launch{.block = {count_in(metadata["num_warps"], 1) * warp_size},
                .cluster = cluster_of(metadata),
                .dynamic_shared = count_in(metadata["shared"], 0, INT32_MAX),
                .opt_in = true,
                .cooperative = metadata.optional("launch_cooperative_grid").flag() == true};
  launch.non_portable_cluster = launch.cluster && launch.cluster->count() == non_portable_blocks;
  return TritonKernel{std::string(metadata.optional("name").text()), launch};
}

}  // namespace

std::string triton_metadata_path(std::string_view cubin_path) {
  constexpr std::string_view ending = ".cubin";
  if (!cubin_path.ends_with(ending)) return "";
  return formatted("{}.json", cubin_path.substr(0, cubin_path.size() - ending.size()));
}

std::optional<TritonKernel> read_triton_metadata(Bytes json) {
  std::optional<TritonKernel> kernel;
  if (json.size() > largest_triton_metadata || !contains(json, "\"num_warps\"") ||
      !contains(json, "\"shared\""))
    return kernel;
  at_place([] { return "this Triton metadata is damaged"; },
           [&] { read_json(json, "metadata", [&](const Json& metadata) { kernel = kernel_in(metadata); }); });
  return kernel;
}

void apply_triton_metadata(const TritonKernel& kernel, Module& module) {
  const auto first = std::ranges::find_if(module.functions, &Function::is_kernel);
  if (std::ranges::count_if(module.functions, &Function::is_kernel) != 1 ||
      first->name.mangled() != kernel.name)
    return;
  module.jit_launch = kernel.launch;
  // Entries of one name are different specialisations, so one never stands in for another.
  module.place.file = module.place.input;
}

}  // namespace kernfit

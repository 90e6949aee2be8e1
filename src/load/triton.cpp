#include "load/triton.h"

#include <llvm/Support/JSON.h>

#include <algorithm>

#include "model/gpu.h"
#include "support/llvm_error.h"
#include "support/text.h"

namespace kernfit {
namespace {

namespace json = llvm::json;

// Triton asks for the non-portable cluster size only at this many blocks.
constexpr uint32_t non_portable_blocks = 16;
// LLVM's parser recurses for each level. Triton's metadata has a few dozen lists and objects in all.
constexpr ptrdiff_t most_brackets = 500;

uint32_t count_in(const json::Value* value, const char* key, int64_t least, int64_t most = 1 << 20) {
  const int64_t count = value != nullptr ? value->getAsInteger().value_or(-1) : -1;
  if (count < least || count > most) fail("\"{}\" is not a whole number from {} to {}", key, least, most);
  return static_cast<uint32_t>(count);
}

std::optional<Dim3> cluster_of(const json::Object& metadata) {
  const json::Value* given = metadata.get("num_ctas");
  const uint32_t blocks = given != nullptr ? count_in(given, "num_ctas", 1) : 1;
  if (blocks == 1) return std::nullopt;
  const json::Array* shape = metadata.getArray("cluster_dims");
  if (shape == nullptr || shape->size() != 3) return Dim3{blocks};
  const auto side = [&](size_t i) { return count_in(&(*shape)[i], "cluster_dims", 1); };
  return Dim3{side(0), side(1), side(2)};
}

std::optional<TritonKernel> parse_metadata(Bytes text) {
  const json::Value document = unwrap(json::parse(text));
  const json::Object* metadata = document.getAsObject();
  // Tuning tables have these keys too, deeper down.
  if (metadata == nullptr || metadata->get("num_warps") == nullptr || metadata->get("shared") == nullptr)
    return std::nullopt;
  Launch launch{.block = {count_in(metadata->get("num_warps"), "num_warps", 1) * warp_size},
                .cluster = cluster_of(*metadata),
                .dynamic_shared = count_in(metadata->get("shared"), "shared", 0, INT32_MAX),
                .opt_in = true,
                .cooperative = metadata->getBoolean("launch_cooperative_grid").value_or(false)};
  launch.non_portable_cluster = launch.cluster && launch.cluster->count() == non_portable_blocks;
  return TritonKernel{metadata->getString("name").value_or("").str(), launch};
}

}  // namespace

std::string triton_metadata_path(std::string_view cubin_path) {
  constexpr std::string_view ending = ".cubin";
  if (!cubin_path.ends_with(ending)) return "";
  return formatted("{}.json", cubin_path.substr(0, cubin_path.size() - ending.size()));
}

std::optional<TritonKernel> read_triton_metadata(Bytes json) {
  if (json.size() > largest_triton_metadata || !contains(json, "\"num_warps\"") ||
      !contains(json, "\"shared\"") ||
      std::ranges::count_if(json, [](char c) { return c == '[' || c == '{'; }) > most_brackets)
    return std::nullopt;
  return at_place([] { return "this Triton metadata is damaged"; }, [&] { return parse_metadata(json); });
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

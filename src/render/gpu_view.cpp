#include "render/gpu_view.h"

#include <map>

#include "support/format.h"

namespace kernfit {

Document gpu_document(const std::vector<const Gpu*>& gpus) {
  std::map<int, std::vector<std::string>> cards;
  for (const Gpu* gpu : gpus) {
    std::vector<std::string>& names = cards[gpu->limits->sm];
    if (gpu->is_card())
      names.push_back(
          formatted("{} ({} SMs, {} GiB)", gpu->name, gpu->multiprocessors, (gpu->memory_mib + 512) / 1024));
  }
  Table table{.columns = {{"arch", Column::text},
                          {"threads/SM"},
                          {"blocks/SM"},
                          {"registers/block"},
                          {"shared/SM"},
                          {"shared/block"},
                          {"cluster"}}};
  Facts facts;
  for (const auto& [sm, names] : cards) {
    const Gpu& gpu = *gpu_for({sm});
    const Capability& limits = *gpu.limits;
    table.rows.push_back({{gpu.name},
                          {grouped(limits.threads_per_sm)},
                          {grouped(limits.blocks_per_sm)},
                          {grouped(limits.registers_per_block)},
                          {formatted("{} KiB", limits.shared_kib_per_sm)},
                          {formatted("{} KiB", limits.shared_kib_per_block)},
                          {limits.cluster_blocks != 0 ? grouped(limits.cluster_blocks) : ""}});
    if (!names.empty()) facts.push_back({gpu.name, {joined(names, ", ")}});
  }
  return {
      table, facts,
      Paragraph{
          "Shared memory above 48 KiB and clusters above 8 blocks need an opt-in. The limits follow NVIDIA's "
          "cuda_occupancy.h and CCCL's arch_traits.h; only the H100's were confirmed on hardware.",
          Tone::faint}};
}

RecordList gpu_records(const std::vector<const Gpu*>& gpus) {
  const auto fill = [&](size_t i, Record& record) {
    const Gpu& gpu = *gpus[i];
    const Capability& limits = *gpu.limits;
    record.text("name", gpu.name);
    record.text("arch", gpu.arch().name());
    record.number("multiprocessors", gpu.is_card() ? std::optional(gpu.multiprocessors) : std::nullopt);
    record.number("memory", gpu.is_card() ? std::optional(gpu.memory_mib << 20) : std::nullopt);
    record.number("threads_per_sm", limits.threads_per_sm);
    record.number("blocks_per_sm", limits.blocks_per_sm);
    record.number("registers_per_sm", registers_per_sm);
    record.number("registers_per_block", limits.registers_per_block);
    record.number("shared_per_sm", limits.shared_per_sm());
    record.number("shared_per_block", limits.shared_per_block());
    record.number("cluster_blocks", limits.cluster_blocks);
  };
  return {"gpus", gpus.size(), fill, {}};
}

}  // namespace kernfit

#include "model/gpu.h"

#include <algorithm>
#include <array>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

// docs/gpus.md gives the sources.
// clang-format off
constexpr auto capabilities = std::to_array<Capability>({
  // sm  threads blocks registers  shared KiB  barriers cluster tegra
  //     an SM   an SM  a block    SM   block  an SM    blocks
  { 50,  2048,   32,    65536,      64,  48,    0,       0,     false},
  { 52,  2048,   32,    65536,      96,  48,    0,       0,     false},
  { 53,  2048,   32,    32768,      64,  48,    0,       0,     true},
  { 60,  2048,   32,    65536,      64,  48,    0,       0,     false},
  { 61,  2048,   32,    65536,      96,  48,    0,       0,     false},
  { 62,  2048,   32,    32768,      64,  48,    0,       0,     true},
  { 70,  2048,   32,    65536,      96,  96,    0,       0,     false},
  { 72,  2048,   32,    65536,      96,  96,    0,       0,     true},
  { 75,  1024,   16,    65536,      64,  64,    0,       0,     false},
  { 80,  2048,   32,    65536,     164, 163,    0,       0,     false},
  { 86,  1536,   16,    65536,     100,  99,    0,       0,     false},
  { 87,  1536,   16,    65536,     164, 163,    0,       0,     true},
  { 88,  1536,   16,    65536,     100,  99,    0,       0,     false},
  { 89,  1536,   24,    65536,     100,  99,    0,       0,     false},
  { 90,  2048,   32,    65536,     228, 227,   64,      16,     false},
  {100,  2048,   32,    65536,     228, 227,   64,      16,     false},
  {101,  1536,   24,    65536,     228, 227,   24,       8,     true},
  {103,  2048,   32,    65536,     228, 227,   64,      16,     false},
  {110,  1536,   24,    65536,     228, 227,   24,       8,     true},
  {120,  1536,   24,    65536,     100,  99,   24,       8,     false},
  {121,  1536,   24,    65536,     100,  99,   24,       8,     false},
});

struct Card {
  const char* name;
  int sm;
  int multiprocessors;
  int memory_mib;
};

constexpr int gib = 1024;
constexpr auto cards = std::to_array<Card>({
  {"GTX 750 Ti", 50, 5, 2 * gib},      {"GTX 980", 52, 16, 4 * gib},         {"M40", 52, 24, 12 * gib},
  {"Jetson Nano", 53, 1, 4 * gib},     {"P100", 60, 56, 16 * gib},           {"GTX 1060", 61, 10, 6 * gib},
  {"GTX 1070", 61, 15, 8 * gib},       {"GTX 1080", 61, 20, 8 * gib},        {"GTX 1080 Ti", 61, 28, 11 * gib},
  {"P40", 61, 30, 24 * gib},           {"Jetson TX2", 62, 2, 8 * gib},       {"V100", 70, 80, 16 * gib},
  {"V100 32GB", 70, 80, 32 * gib},     {"Jetson AGX Xavier", 72, 8, 32 * gib}, {"T4", 75, 40, 16 * gib},
  {"GTX 1650", 75, 14, 4 * gib},       {"GTX 1660", 75, 22, 6 * gib},        {"RTX 2060", 75, 30, 6 * gib},
  {"RTX 2070", 75, 36, 8 * gib},       {"RTX 2080", 75, 46, 8 * gib},        {"RTX 2080 Ti", 75, 68, 11 * gib},
  {"A30", 80, 56, 24 * gib},           {"A100", 80, 108, 40 * gib},          {"A100 80GB", 80, 108, 80 * gib},
  {"A10", 86, 72, 24 * gib},           {"A10G", 86, 80, 24 * gib},           {"A40", 86, 84, 48 * gib},
  {"RTX A6000", 86, 84, 48 * gib},     {"RTX 3060", 86, 28, 12 * gib},       {"RTX 3070", 86, 46, 8 * gib},
  {"RTX 3080", 86, 68, 10 * gib},      {"RTX 3090", 86, 82, 24 * gib},       {"Jetson AGX Orin", 87, 16, 64 * gib},
  {"L4", 89, 58, 24 * gib},            {"L40", 89, 142, 48 * gib},           {"L40S", 89, 142, 48 * gib},
  {"RTX 6000 Ada", 89, 142, 48 * gib}, {"RTX 4060", 89, 24, 8 * gib},        {"RTX 4070", 89, 46, 12 * gib},
  {"RTX 4080", 89, 76, 16 * gib},      {"RTX 4090", 89, 128, 24 * gib},      {"H100", 90, 132, 81559},
  {"H100 PCIe", 90, 114, 81559},       {"H200", 90, 132, 143771},            {"GH200", 90, 132, 96 * gib},
  {"B200", 100, 148, 180 * gib},       {"Jetson AGX Thor", 110, 20, 128 * gib}, {"RTX 5060", 120, 30, 8 * gib},
  {"RTX 5070", 120, 48, 12 * gib},     {"RTX 5080", 120, 84, 16 * gib},      {"RTX 5090", 120, 170, 32 * gib},
  {"RTX PRO 6000", 120, 188, 96 * gib}, {"GB10", 121, 48, 128 * gib},
});
// clang-format on

const Capability* capability_of(int sm) {
  const auto* found = std::ranges::find(capabilities, sm, &Capability::sm);
  return found == capabilities.end() ? nullptr : found;
}

// Reduces the names that nvidia-smi prints, and those that people type, to one spelling.
std::string spelling(std::string_view name) {
  std::string key = lowercase(name);
  for (const char* word :
       {"nvidia", "geforce", "tesla", "generation", "sxm2", "sxm4", "sxm5", "sxm", "80gb hbm3"}) {
    key = replaced(key, word, "");
  }
  std::erase_if(key, [](char c) { return c == ' ' || c == '-' || c == '_' || c == '.'; });
  return key;
}

}  // namespace

std::string Gpu::title() const { return is_card() ? formatted("{} ({})", name, arch().name()) : name; }

std::span<const Gpu> known_capabilities() {
  static const std::vector<Gpu> all = [] {
    std::vector<Gpu> gpus;
    gpus.reserve(capabilities.size());
    for (const Capability& limits : capabilities) gpus.push_back({Arch{limits.sm}.name(), &limits});
    return gpus;
  }();
  return all;
}

std::span<const Gpu> known_cards() {
  static const std::vector<Gpu> all = [] {
    std::vector<Gpu> gpus;
    gpus.reserve(cards.size());
    for (const Card& card : cards) {
      gpus.push_back({card.name, capability_of(card.sm), card.multiprocessors, card.memory_mib});
    }
    return gpus;
  }();
  return all;
}

const Gpu* gpu_for(Arch arch) {
  const Capability* limits = capability_of(arch.sm);
  return limits == nullptr ? nullptr
                           : &known_capabilities()[static_cast<size_t>(limits - capabilities.data())];
}

const Gpu& find_gpu(std::string_view name) {
  const std::string key = spelling(name);
  std::vector<std::string> names;
  for (const Gpu& card : known_cards()) {
    const std::string own = spelling(card.name);
    if (key == own || key == formatted("{}{}gb", own, card.memory_mib / gib)) return card;
    names.push_back(card.name);
  }
  std::string_view number = key;
  if (!consume(number, "sm")) consume(number, "compute");
  if (const Gpu* gpu = gpu_for(Arch::parse(formatted("sm_{}", number)).value_or(Arch{}))) return *gpu;
  fail("unknown GPU '{}'.{} `kernfit gpus` lists the names; any card can be given as its sm_XY", name,
       suggestion(name, names));
}

bool runs_machine_code(Arch gpu, Arch code) {
  if (code.sm == gpu.sm) return true;
  const auto is_tegra = [](Arch arch) { return gpu_for(arch) != nullptr && gpu_for(arch)->limits->tegra; };
  return code.suffix != 'a' && code.major_version() == gpu.major_version() && code.sm < gpu.sm &&
         !is_tegra(gpu) && !is_tegra(code);
}

bool compiles_ptx(Arch gpu, Arch code) {
  return code.suffix != 0 ? runs_machine_code(gpu, code) : code.sm <= gpu.sm;
}

bool preferred(Arch first, Arch second) {
  const auto rank = [](Arch arch) {
    return arch.sm * 3 + (arch.suffix == 'a' ? 2 : static_cast<int>(arch.suffix == 'f'));
  };
  return rank(first) > rank(second);
}

}  // namespace kernfit

#include "worker/loaded_kernel.h"

#include <cstring>

#include "probe/disk.h"

namespace kernfit::worker {
namespace {

using probe::must;

uint64_t word_at(const std::vector<uint8_t>& bytes, size_t offset) {
  uint64_t word = 0;
  std::memcpy(&word, bytes.data() + offset, sizeof word);
  return word;
}

}  // namespace

std::vector<std::pair<size_t, size_t>> pointers_to_variables(const protocol::Sample& sample) {
  std::vector<std::pair<size_t, size_t>> pointers;
  for (size_t region = 0; region < sample.regions.size(); ++region) {
    if (sample.regions[region].variable.empty()) continue;
    for (size_t offset = 0; offset + 8 <= sample.parameters.size(); offset += 8) {
      if (sample.regions[region].holds(word_at(sample.parameters, offset)))
        pointers.emplace_back(offset, region);
    }
  }
  return pointers;
}

LoadedKernel::LoadedKernel(const protocol::Sample& sample, const protocol::Contender& contender,
                           const std::string& folder)
    : shape_(sample.call.shape), parameters_(sample.parameters) {
  CUmodule module = nullptr;
  must(CU(cuModuleLoadData)(&module, probe::read_whole(folder + '/' + contender.cubin).c_str()),
       "loading it");
  module_.reset(module, [](CUmodule loaded) { CU(cuModuleUnload)(loaded); });
  must(CU(cuModuleGetFunction)(&function_, module, contender.kernel.c_str()), "finding the kernel");

  const auto set = [&](CUfunction_attribute attribute, int value) {
    must(CU(cuFuncSetAttribute)(function_, attribute, value), "setting its attributes");
  };
  const protocol::Attributes& original = sample.attributes;
  if (original.static_shared + original.max_dynamic_shared > 48 * 1024)
    set(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, original.max_dynamic_shared);
  if (original.carveout >= 0) set(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, original.carveout);
  if (original.non_portable_cluster != 0) set(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED, 1);

  locate_variables(sample, contender);
  for (const uint32_t offset : sample.parameter_offsets) arguments_.push_back(parameters_.data() + offset);
}

void LoadedKernel::locate_variables(const protocol::Sample& sample, const protocol::Contender& contender) {
  for (size_t i = 0; i < sample.regions.size(); ++i) {
    const protocol::Region& region = sample.regions[i];
    CUdeviceptr& address = addresses_.emplace_back(region.variable.empty() ? region.address : 0);
    const std::string& name = contender.variables[i];
    if (name.empty()) continue;
    size_t size = 0;
    must(CU(cuModuleGetGlobal)(&address, &size, module_.get(), name.c_str()), "finding its variables");
    if (size != region.size) throw std::runtime_error("its variable " + name + " has another size");
  }
  for (const auto& [offset, region] : pointers_to_variables(sample)) {
    if (addresses_[region] == 0) throw std::runtime_error("it lacks " + sample.regions[region].variable);
    const uint64_t moved = word_at(parameters_, offset) - sample.regions[region].address + addresses_[region];
    std::memcpy(parameters_.data() + offset, &moved, sizeof moved);
  }
}

void LoadedKernel::launch() {
  std::array<CUlaunchAttribute, 2> attributes{};
  unsigned count = 0;
  if (shape_.cluster[0] != 0) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attributes[count++].value.clusterDim = {shape_.cluster[0], shape_.cluster[1], shape_.cluster[2]};
  }
  if (shape_.cooperative) {
    attributes[count].id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attributes[count++].value.cooperative = 1;
  }
  const CUlaunchConfig config{
      shape_.grid[0],  shape_.grid[1],        shape_.grid[2], shape_.block[0],   shape_.block[1],
      shape_.block[2], shape_.dynamic_shared, nullptr,        attributes.data(), count};
  must(CU(cuLaunchKernelEx)(&config, function_, arguments_.data(), nullptr), "launching it");
}

}  // namespace kernfit::worker

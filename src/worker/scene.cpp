#include "worker/scene.h"

#include <fcntl.h>

#include <cmath>
#include <utility>

#include "worker/difference.h"

namespace kernfit::worker {
namespace {

using probe::must;
using protocol::chunk_bytes;
using protocol::Region;

// A first look measures this many of a region's differing chunks.
constexpr size_t skimmed_chunks = 4;

size_t chunk_size(const Region& region, size_t chunk) {
  return std::min(chunk_bytes, region.size - chunk * chunk_bytes);
}

}  // namespace

Buffer::Buffer(uint64_t size) {
  if (CU(cuMemAlloc)(&address_, size) == CUDA_SUCCESS) return;
  must(CU(cuMemAllocHost)(&host_, size), "keeping a copy of its memory");
  address_ = reinterpret_cast<CUdeviceptr>(host_);
}

Buffer::~Buffer() {
  if (host_ != nullptr) CU(cuMemFreeHost)(host_);
  if (host_ == nullptr) CU(cuMemFree)(address_);
}

Scene::Scene(const protocol::Trial& trial, const std::string& folder, CUdevice device,
             const UtilityKernels& utilities)
    : trial_(trial), utilities_(utilities), store_(folder + '/' + trial.sample.store, O_RDONLY) {
  const std::vector<Region>& regions = trial.sample.regions;
  for (const Span& span : spans_of(regions, Mapping::granularity(device)))
    mappings_.emplace_back(span, device);
  const auto room_for = [&](const Region& region) {
    return std::exchange(marks_offset_, marks_offset_ + (region.size + 255) / 256 * 256);
  };
  for (const Region& region : regions) {
    Slot& slot = slots_.emplace_back();
    slot.expected_to_change = region.before != region.after;
    slot.before = room_for(region);
    slot.after = slot.expected_to_change ? room_for(region) : slot.before;
    slot.marks = marks_.size();
    marks_.resize(marks_.size() + region.before.size());
  }
  // Such parameters are led to the contender's own variable, and its copy at the old address stays unwritten.
  for (const auto& [offset, variable] : pointers_to_variables(trial.sample)) {
    for (size_t i = 0; i < regions.size(); ++i) {
      if (regions[i].variable.empty() && regions[i].address == regions[variable].address)
        slots_[i].after = slots_[i].before;
    }
  }
  copies_.emplace(marks_offset_ + marks_.size() + 1);
  for (size_t i = 0; i < regions.size(); ++i) {
    upload(regions[i], regions[i].before, slots_[i].before);
    if (slots_[i].after != slots_[i].before) upload(regions[i], regions[i].after, slots_[i].after);
  }
}

void Scene::read_chunk(int64_t offset, size_t size) {
  chunk_.resize(size);
  if (offset == protocol::zero_chunk) return std::fill(chunk_.begin(), chunk_.end(), '\0');
  if (!store_.read_at(offset, chunk_.data(), size)) throw std::runtime_error("its saved memory is cut short");
}

void Scene::upload(const Region& region, const protocol::Chunks& chunks, uint64_t offset) {
  for (size_t i = 0; i < chunks.size(); ++i) {
    const CUdeviceptr target = copies_->address() + offset + i * chunk_bytes;
    const size_t size = chunk_size(region, i);
    if (chunks[i] == protocol::zero_chunk) {
      must(CU(cuMemsetD8)(target, 0, size), "loading its memory");
      continue;
    }
    read_chunk(chunks[i], size);
    must(CU(cuMemcpy)(target, reinterpret_cast<CUdeviceptr>(chunk_.data()), size), "loading its memory");
  }
}

void Scene::restore(const LoadedKernel& kernel) {
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Region& region = trial_.sample.regions[i];
    Slot& slot = slots_[i];
    const CUdeviceptr address = kernel.addresses()[i];
    // Each module has its own variables.
    if (address == 0 || !(slot.dirty || slot.expected_to_change || !region.variable.empty())) continue;
    must(CU(cuMemcpyAsync)(address, copies_->address() + slot.before, region.size, nullptr),
         "restoring its memory");
    slot.dirty = false;
  }
}

protocol::Difference Scene::measure(size_t index, CUdeviceptr address, const uint8_t* marks) {
  const Region& region = trial_.sample.regions[index];
  Slot& slot = slots_[index];
  std::vector<size_t> marked;
  for (size_t i = 0; i < region.after.size(); ++i) {
    if (marks[i] != 0) marked.push_back(i);
  }
  if (marked.empty()) return {};
  // From now on it is restored before every run, as runs that are only timed may write it too.
  slot.expected_to_change = true;
  const size_t step = trial_.thorough ? 1 : (marked.size() + skimmed_chunks - 1) / skimmed_chunks;
  protocol::Difference difference;
  std::string found;
  for (size_t i = 0; i < marked.size() && std::isfinite(difference.largest); i += step) {
    found.resize(chunk_size(region, marked[i]));
    must(CU(cuMemcpy)(reinterpret_cast<CUdeviceptr>(found.data()), address + marked[i] * chunk_bytes,
                      found.size()),
         "reading its output");
    read_chunk((slot.after == slot.before ? region.before : region.after)[marked[i]], found.size());
    difference.add(difference_between(chunk_, found, trial_.elements[index]));
  }
  return difference;
}

protocol::Difference Scene::compare(const LoadedKernel& kernel) {
  const CUdeviceptr marks = copies_->address() + marks_offset_;
  must(CU(cuMemsetD8)(marks, 0, marks_.size() + 1), "comparing its output");
  protocol::Difference difference;
  for (size_t i = 0; i < slots_.size(); ++i) {
    const Slot& slot = slots_[i];
    if (const CUdeviceptr address = kernel.addresses()[i]; address != 0) {
      utilities_.mark_differences(address, copies_->address() + slot.after, trial_.sample.regions[i].size,
                                  marks + slot.marks);
    } else if (slot.after != slot.before) {
      difference.add({1, INFINITY});
    }
  }
  if (marks_.empty()) return difference;
  must(CU(cuMemcpy)(reinterpret_cast<CUdeviceptr>(marks_.data()), marks, marks_.size()),
       "comparing its output");
  for (size_t i = 0; i < slots_.size(); ++i)
    difference.add(measure(i, kernel.addresses()[i], marks_.data() + slots_[i].marks));
  return difference;
}

}  // namespace kernfit::worker

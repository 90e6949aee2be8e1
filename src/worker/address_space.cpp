#include "worker/address_space.h"

#include <sys/mman.h>

namespace kernfit::worker {
namespace {

using probe::must;

// The driver takes address space in pieces of this size, and ignores a wish for part of one.
constexpr uint64_t window_unit = 32 << 20;

// An H100's driver maps about 9 GiB for itself as it starts.
constexpr uint64_t drivers_room = uint64_t{32} << 30;

// Where such a mapping would lie.
uint64_t trial_mapping(uint64_t wish, uint64_t size, int flags) {
  void* mapped = mmap(reinterpret_cast<void*>(wish), size, PROT_NONE,  // NOLINT(performance-no-int-to-ptr)
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  if (mapped != MAP_FAILED) munmap(mapped, size);
  return reinterpret_cast<uint64_t>(mapped);
}

CUmemAllocationProp properties_for(bool on_host, CUdevice device) {
  CUmemAllocationProp properties{};
  properties.type = CU_MEM_ALLOCATION_TYPE_PINNED;
  properties.location.type = on_host ? CU_MEM_LOCATION_TYPE_HOST_NUMA : CU_MEM_LOCATION_TYPE_DEVICE;
  properties.location.id = on_host ? 0 : device;
  return properties;
}

}  // namespace

std::vector<Span> spans_of(std::span<const protocol::Region> regions, uint64_t unit) {
  std::vector<Span> all;
  for (const protocol::Region& region : regions) {
    if (!region.variable.empty()) continue;
    all.push_back({region.address / unit * unit, (region.address + region.size + unit - 1) / unit * unit,
                   region.on_host});
  }
  std::ranges::sort(all, {}, &Span::begin);
  std::vector<Span> joined;
  for (const Span& span : all) {
    if (joined.empty() || span.begin >= joined.back().end) joined.push_back(span);
    joined.back().end = std::max(joined.back().end, span.end);
  }
  return joined;
}

AddressSpace::AddressSpace(std::span<const protocol::Trial> trials) {
  std::vector<protocol::Region> regions;
  for (const protocol::Trial& trial : trials) {
    for (const protocol::Region& region : trial.sample.regions)
      regions.push_back({region.address, region.size, region.on_host, region.variable});
  }
  for (const Span& span : spans_of(regions, window_unit)) windows_.push_back({span});
}

bool AddressSpace::covers(std::span<const protocol::Trial> trials) const {
  return std::ranges::all_of(AddressSpace(trials).windows_, [&](const Window& needed) {
    return std::ranges::any_of(windows_, [&](const Window& held) {
      return held.span.begin <= needed.span.begin && needed.span.end <= held.span.end;
    });
  });
}

bool AddressSpace::is_free() const {
  const uint64_t next = trial_mapping(0, window_unit, 0);
  return std::ranges::all_of(windows_, [&](const Window& window) {
    const Span& span = window.span;
    return (span.begin > next + drivers_room || span.end + drivers_room < next) &&
           trial_mapping(span.begin, span.size(), MAP_FIXED_NOREPLACE) == span.begin;
  });
}

void AddressSpace::reserve() {
  for (Window& window : windows_) {
    const Span& span = window.span;
    CUdeviceptr given = 0;
    if (window.reserved || CU(cuMemAddressReserve)(&given, span.size(), 0, span.begin, 0) != CUDA_SUCCESS)
      continue;
    window.reserved = given == span.begin;
    if (!window.reserved) CU(cuMemAddressFree)(given, span.size());
  }
}

void AddressSpace::require(const protocol::Sample& sample) const {
  for (const Span& needed : spans_of(sample.regions, window_unit)) {
    if (!std::ranges::upper_bound(windows_, needed.begin, {}, [](const Window& each) {
           return each.span.end;
         })->reserved)
      throw std::runtime_error("the driver does not give its memory the same addresses in another process");
  }
}

uint64_t Mapping::granularity(CUdevice device) {
  const CUmemAllocationProp properties = properties_for(false, device);
  size_t unit = 0;
  must(CU(cuMemGetAllocationGranularity)(&unit, &properties, CU_MEM_ALLOC_GRANULARITY_MINIMUM),
       "managing virtual memory");
  return unit;
}

Mapping::Mapping(const Span& span, CUdevice device) : span_(span) {
  const CUmemAllocationProp properties = properties_for(span.on_host, device);
  CUmemGenericAllocationHandle memory = 0;
  must(CU(cuMemCreate)(&memory, span.size(), &properties, 0),
       span.on_host ? "allocating its mapped host memory" : "allocating its memory");
  const CUresult mapped = CU(cuMemMap)(span.begin, span.size(), 0, memory, 0);
  CU(cuMemRelease)(memory);
  must(mapped, "mapping its memory");
  const CUmemAccessDesc access{properties_for(false, device).location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
  const CUresult opened = CU(cuMemSetAccess)(span.begin, span.size(), &access, 1);
  if (opened != CUDA_SUCCESS) CU(cuMemUnmap)(span.begin, span.size());
  must(opened, "mapping its memory");
}

Mapping::~Mapping() { CU(cuMemUnmap)(span_.begin, span_.size()); }

}  // namespace kernfit::worker

#include "probe/allocations.h"

#include "probe/driver.h"

namespace kernfit::probe {
namespace {

template <class Parameters>
const Parameters& as(const void* parameters) {
  return *static_cast<const Parameters*>(parameters);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  CU(cuCtxGetCurrent)(&context);
  return context;
}

bool is_host_memory(CUmemGenericAllocationHandle handle) {
  CUmemAllocationProp properties{};
  return CU(cuMemGetAllocationPropertiesFromHandle)(&properties, handle) == CUDA_SUCCESS &&
         properties.location.type != CU_MEM_LOCATION_TYPE_DEVICE;
}

}  // namespace

std::span<const CUpti_CallbackId> Allocations::callback_ids() {
  static constexpr auto ids = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged,
       CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2, CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync,
       CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz, CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync,
       CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz, CUPTI_DRIVER_TRACE_CBID_cuMemMap,
       CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc, CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2,
       CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2, CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2,
       CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync, CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost, CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister,
       CUPTI_DRIVER_TRACE_CBID_cuMemUnmap});
  return ids;
}

// Calls that share a case begin with the same parameters.
void Allocations::follow(CUpti_CallbackId id, const void* parameters) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocManaged: {
      const auto& call = as<cuMemAlloc_v2_params>(parameters);
      return add(*call.dptr, {call.bytesize, false, current_context()});
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocAsync_ptsz:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocFromPoolAsync_ptsz: {
      const auto& call = as<cuMemAllocAsync_params>(parameters);
      return add(*call.dptr, {call.bytesize});
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocPitch_v2: {
      const auto& call = as<cuMemAllocPitch_v2_params>(parameters);
      return add(*call.dptr, {*call.pPitch * call.Height, false, current_context()});
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemMap: {
      const auto& call = as<cuMemMap_params>(parameters);
      return add(call.ptr, {call.size, is_host_memory(call.handle)});
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostAlloc:
    case CUPTI_DRIVER_TRACE_CBID_cuMemAllocHost_v2: {
      const auto& call = as<cuMemAllocHost_v2_params>(parameters);
      return add_host(*call.pp, call.bytesize);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostRegister_v2: {
      const auto& call = as<cuMemHostRegister_v2_params>(parameters);
      return add_host(call.p, call.bytesize);
    }
    case CUPTI_DRIVER_TRACE_CBID_cuMemFree_v2:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync:
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeAsync_ptsz: return remove(as<cuMemFree_v2_params>(parameters).dptr);
    case CUPTI_DRIVER_TRACE_CBID_cuMemFreeHost:
    case CUPTI_DRIVER_TRACE_CBID_cuMemHostUnregister:
      return remove(reinterpret_cast<uint64_t>(as<cuMemFreeHost_params>(parameters).p));
    case CUPTI_DRIVER_TRACE_CBID_cuMemUnmap:
      return remove(as<cuMemUnmap_params>(parameters).ptr, as<cuMemUnmap_params>(parameters).size);
    default: return;
  }
}

void Allocations::add(uint64_t address, Entry entry) {
  if (entry.size == 0) return;
  remove(address, entry.size);
  const std::scoped_lock lock(mutex_);
  entries_[address] = entry;
}

void Allocations::add_host(void* host, uint64_t size) {
  auto address = reinterpret_cast<CUdeviceptr>(host);
  CU(cuMemHostGetDevicePointer)(&address, host, 0);
  add(address, {size, true, current_context()});
}

void Allocations::remove(uint64_t address, uint64_t size) {
  const std::scoped_lock lock(mutex_);
  entries_.erase(entries_.lower_bound(address), entries_.lower_bound(address + size));
}

void Allocations::forget(CUcontext context) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.owner == context; });
}

std::vector<protocol::Region> Allocations::regions() const {
  const std::scoped_lock lock(mutex_);
  std::vector<protocol::Region> regions;
  regions.reserve(entries_.size());
  for (const auto& [address, entry] : entries_) regions.push_back({address, entry.size, entry.on_host});
  return regions;
}

}  // namespace kernfit::probe

#include "probe/launch_call.h"

#include "probe/driver.h"

namespace kernfit::probe {
namespace {

// CUDA 13 turns <<<...>>> into these. Earlier headers lack their names.
constexpr CUpti_CallbackId chevron_launch = 505;
constexpr CUpti_CallbackId chevron_launch_ptsz = 506;

template <class Source>
protocol::Shape driver_shape(const Source& source) {
  return {.grid = {source.gridDimX, source.gridDimY, source.gridDimZ},
          .block = {source.blockDimX, source.blockDimY, source.blockDimZ},
          .dynamic_shared = source.sharedMemBytes};
}

protocol::Shape runtime_shape(dim3 grid, dim3 block, size_t shared) {
  return {.grid = {grid.x, grid.y, grid.z},
          .block = {block.x, block.y, block.z},
          .dynamic_shared = static_cast<uint32_t>(std::min<size_t>(shared, UINT32_MAX))};
}

// The runtime's attributes have the same layout and numbers.
void apply(const CUlaunchAttribute* attributes, unsigned count, protocol::Shape& shape) {
  for (const CUlaunchAttribute& attribute : std::span(attributes, attributes == nullptr ? 0 : count)) {
    const auto& cluster = attribute.value.clusterDim;
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
      shape.cluster = {cluster.x, cluster.y, cluster.z};
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) shape.cooperative = attribute.value.cooperative != 0;
  }
}

std::optional<LaunchCall> decode_driver(CUpti_CallbackId id, const void* parameters) {
  switch (id) {
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz: {
      const auto& call = *static_cast<const cuLaunchKernel_params*>(parameters);
      return LaunchCall{call.f, driver_shape(call), call.hStream, call.kernelParams, call.extra};
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz: {
      const auto& call = *static_cast<const cuLaunchCooperativeKernel_params*>(parameters);
      LaunchCall launch{call.f, driver_shape(call), call.hStream, call.kernelParams};
      launch.shape.cooperative = true;
      return launch;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx:
    case CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz: {
      const auto& call = *static_cast<const cuLaunchKernelEx_params*>(parameters);
      if (call.config == nullptr) return std::nullopt;
      LaunchCall launch{call.f, driver_shape(*call.config), call.config->hStream, call.kernelParams,
                        call.extra};
      apply(call.config->attrs, call.config->numAttrs, launch.shape);
      return launch;
    }
    case CUPTI_DRIVER_TRACE_CBID_cuGraphAddKernelNode_v2: {
      const auto* node = static_cast<const cuGraphAddKernelNode_v2_params*>(parameters)->nodeParams;
      if (node == nullptr) return std::nullopt;
      const void* handle = node->func != nullptr ? static_cast<const void*>(node->func) : node->kern;
      return LaunchCall{.handle = handle, .shape = driver_shape(*node), .runs = false};
    }
    default: return std::nullopt;
  }
}

}  // namespace

std::span<const CUpti_CallbackId> driver_launch_ids() {
  static constexpr auto ids = std::to_array<CUpti_CallbackId>(
      {CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz, CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
       CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz, CUPTI_DRIVER_TRACE_CBID_cuGraphAddKernelNode_v2});
  return ids;
}

std::span<const CUpti_CallbackId> runtime_launch_ids() {
  static constexpr auto ids = std::to_array<CUpti_CallbackId>(
      {CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_v7000, CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernel_ptsz_v7000,
       CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_v9000,
       CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_ptsz_v9000,
       CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060,
       CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060, chevron_launch, chevron_launch_ptsz});
  return ids;
}

std::optional<LaunchCall> driver_launch(CUpti_CallbackId id, const void* parameters) {
  std::optional<LaunchCall> launch = decode_driver(id, parameters);
  const bool stream_per_thread = id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz ||
                                 id == CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz ||
                                 id == CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz;
  if (launch && stream_per_thread && launch->stream == nullptr) launch->stream = CU_STREAM_PER_THREAD;
  return launch;
}

std::optional<LaunchCall> runtime_launch(CUpti_CallbackId id, const void* parameters) {
  if (parameters == nullptr) return std::nullopt;
  if (id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_v11060 ||
      id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchKernelExC_ptsz_v11060) {
    const auto& call = *static_cast<const cudaLaunchKernelExC_v11060_params*>(parameters);
    if (call.config == nullptr) return std::nullopt;
    const cudaLaunchConfig_t& config = *call.config;
    LaunchCall launch{call.func, runtime_shape(config.gridDim, config.blockDim, config.dynamicSmemBytes)};
    apply(reinterpret_cast<const CUlaunchAttribute*>(config.attrs), config.numAttrs, launch.shape);
    return launch;
  }
  const auto& call = *static_cast<const cudaLaunchKernel_v7000_params*>(parameters);
  LaunchCall launch{call.func, runtime_shape(call.gridDim, call.blockDim, call.sharedMem)};
  launch.shape.cooperative = id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_v9000 ||
                             id == CUPTI_RUNTIME_TRACE_CBID_cudaLaunchCooperativeKernel_ptsz_v9000;
  return launch;
}

CUfunction function_of(const LaunchCall& call) {
  void* handle = const_cast<void*>(call.handle);
  if (handle == nullptr) return nullptr;
  auto* function = static_cast<CUfunction>(handle);
  CUmodule module = nullptr;
  if (CU(cuFuncGetModule)(&module, function) == CUDA_SUCCESS) return function;
  return CU(cuKernelGetFunction)(&function, static_cast<CUkernel>(handle)) == CUDA_SUCCESS ? function
                                                                                           : nullptr;
}

protocol::Attributes attributes_of(CUfunction function) {
  protocol::Attributes attributes;
  if (function == nullptr) return attributes;
  const auto ask = [&](int& value, CUfunction_attribute which) {
    CU(cuFuncGetAttribute)(&value, which, function);
  };
  ask(attributes.registers, CU_FUNC_ATTRIBUTE_NUM_REGS);
  ask(attributes.static_shared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  ask(attributes.local, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  ask(attributes.max_threads, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  ask(attributes.max_dynamic_shared, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  ask(attributes.carveout, CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
  ask(attributes.non_portable_cluster, CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
  return attributes;
}

protocol::Call describe(const LaunchCall& call, CUfunction function, const char* symbol) {
  const char* name = nullptr;
  if (function == nullptr || CU(cuFuncGetName)(&name, function) != CUDA_SUCCESS) name = symbol;
  CUdevice device = 0;
  CU(cuCtxGetDevice)(&device);
  return {name == nullptr ? "" : name, device, call.shape};
}

}  // namespace kernfit::probe

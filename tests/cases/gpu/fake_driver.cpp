// Stands in for both libcuda and libcupti, so that the probe and the worker run without a GPU.
// Device memory is host memory. A cubin has one kernel, (float* data, int count), that doubles its data and
// adds the variable `bias`. FAKE_GPU says what else a build does, by its registers:
//   "64=0.5,72=faults"   a time in milliseconds, or faults, faults_in_replay, hangs, differs, rounds or
//   varies; else 1 ms
// A rule for 0 stands for all other counts.
// It may also hold "absent" for a driver without a GPU, or "busy" for a CUPTI that is taken.
// With "roll_call", each process that starts CUDA leaves a file in the folder `started`, named by its id.
#include <cuda.h>
#include <cupti.h>
#include <dlfcn.h>
#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <deque>
#include <fstream>
#include <mutex>
#include <set>
#include <string>
#include <vector>

struct CUmod_st {
  int registers = 0;
  float* bias = nullptr;
};
struct CUfunc_st {
  CUmodule module;
  std::string name;
};
struct CUevent_st {
  double milliseconds = 0;
};

namespace {

struct State {
  CUpti_CallbackFunc callback = nullptr;
  std::set<std::pair<int, CUpti_CallbackId>> enabled;
  CUpti_BuffersCallbackRequestFunc lend = nullptr;
  CUpti_BuffersCallbackCompleteFunc take_back = nullptr;
  std::mutex mutex;
  std::vector<CUpti_ActivityKernel9> records;
  double clock = 1;
  CUresult fault = CUDA_SUCCESS;
  bool hangs = false;
  int runs = 0;
};
State& state = *new State;

std::string rules() { return std::string(",") + (getenv("FAKE_GPU") != nullptr ? getenv("FAKE_GPU") : ""); }

std::string rule_for(int registers) {
  const std::string all = rules();
  const std::string key = ',' + std::to_string(registers) + '=';
  const size_t at = all.find(key);
  if (at == std::string::npos && registers != 0) return rule_for(0);
  return at == std::string::npos ? "" : all.substr(at + key.size(), all.find(',', at + 1) - at - key.size());
}

template <class T = char>
T* host(CUdeviceptr address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

template <class T, class Value>
CUresult give(T* out, Value value) {
  *out = static_cast<T>(value);
  return CUDA_SUCCESS;
}

void* map(CUdeviceptr address, size_t size, int flags) {
  return mmap(host(address), size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
}

void call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (state.enabled.contains({domain, id})) state.callback(nullptr, domain, id, data);
}

template <class Work>
CUresult traced(CUpti_CallbackId id, const void* parameters, const Work& work) {
  CUresult result = CUDA_SUCCESS;
  CUpti_CallbackData data{.callbackSite = CUPTI_API_ENTER, .functionParams = parameters};
  data.functionReturnValue = &result;
  call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  result = work();
  data.callbackSite = CUPTI_API_EXIT;
  call_back(CUPTI_CB_DOMAIN_DRIVER_API, id, &data);
  return result;
}

int max_threads(CUfunction function) {
  return std::min(1024, 65536 / ((function->module->registers + 7) / 8 * 8) / 128 * 128);
}

void compare(void** arguments) {
  const auto word = [&](int i) { return *static_cast<uint64_t*>(arguments[i]); };
  for (uint64_t at = word(2); at < word(3); ++at) {
    if (host(word(0))[at] != host(word(1))[at]) host(word(4))[at >> 20] = 1;
  }
}

// Returns its milliseconds.
double compute(CUfunction function, void** arguments) {
  const std::string rule = rule_for(function->module->registers);
  const auto says = [&](const char* word) { return rule.find(word) != std::string::npos; };
  if (says("faults") && !(says("in_replay") && state.callback != nullptr))
    state.fault = CUDA_ERROR_ILLEGAL_ADDRESS;
  state.hangs = says("hangs");
  float* data = *static_cast<float**>(arguments[0]);
  for (int i = 0; i < *static_cast<int*>(arguments[1]); ++i) data[i] = 2 * data[i] + *function->module->bias;
  if (says("differs")) data[1] *= -3;
  if (says("rounds") || (says("varies") && ++state.runs % 2 == 0)) data[1] = std::nextafter(data[1], 0.0F);
  return std::atof(rule.c_str()) > 0 ? std::atof(rule.c_str()) : 1;
}

CUresult launch(CUfunction function, unsigned grid, unsigned block, void** arguments) {
  if (state.fault != CUDA_SUCCESS) return state.fault;
  if (function->name.starts_with("kernfit_compare")) compare(arguments);
  if (function->name.starts_with("kernfit_")) return CUDA_SUCCESS;
  if (static_cast<int>(block) > max_threads(function)) return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
  CUpti_ActivityKernel9 record{.kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL};
  record.name = function->name.c_str();
  record.registersPerThread = static_cast<uint16_t>(function->module->registers);
  record.gridX = static_cast<int>(grid);
  record.blockX = static_cast<int>(block);
  record.gridY = record.gridZ = record.blockY = record.blockZ = 1;
  record.start = static_cast<uint64_t>(std::llround(state.clock * 1e6));
  state.clock += compute(function, arguments);
  record.end = static_cast<uint64_t>(std::llround(state.clock * 1e6));
  const std::scoped_lock lock(state.mutex);
  state.records.push_back(record);
  return CUDA_SUCCESS;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

CUresult cuInit(unsigned) {
  if (rules().find("absent") != std::string::npos) return CUDA_ERROR_NO_DEVICE;
  if (rules().find("roll_call") != std::string::npos) std::ofstream("started/" + std::to_string(getpid()));
  if (const char* path = getenv("CUDA_INJECTION64_PATH"))
    reinterpret_cast<int (*)()>(dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
  return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  return give(name, error == 701 ? "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES" : "CUDA_ERROR_UNKNOWN");
}
CUresult cuGetErrorString(CUresult error, const char** text) {
  if (error == CUDA_ERROR_NO_DEVICE) return give(text, "no CUDA-capable device is detected");
  return give(text, error == 701 ? "too many resources requested for launch"
                                 : "an illegal memory access was encountered");
}

CUresult cuDriverGetVersion(int* version) { return give(version, 13000); }
CUresult cuDeviceGetCount(int* count) { return give(count, 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return give(device, ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return give(bytes, size_t{80} << 30); }
CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  std::strncpy(name, "NVIDIA H100 80GB HBM3", static_cast<size_t>(size));
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice) {
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) return give(value, 9);
  return give(value, which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT ? 132 : 0);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) { return give(context, nullptr); }
CUresult cuCtxSetCurrent(CUcontext) { return CUDA_SUCCESS; }
CUresult cuCtxSetLimit(CUlimit, size_t) { return CUDA_SUCCESS; }
CUresult cuCtxSynchronize() {
  while (state.hangs) pause();
  return state.fault;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  *module = new CUmod_st{0, static_cast<float*>(map(0, sizeof(float), 0))};
  if (std::strncmp(static_cast<const char*>(image), ELFMAG, SELFMAG) != 0) return CUDA_SUCCESS;
  Elf64_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  const std::string_view cubin(static_cast<const char*>(image),
                               std::max(header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr),
                                        header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr)));
  // EIATTR_REGCOUNT, a symbol and the count.
  for (size_t at = 0; (at = cubin.find({"\x04\x2f\x08\x00", 4}, at + 1)) != std::string_view::npos;)
    (*module)->registers = std::max<int>((*module)->registers, static_cast<uint8_t>(cubin[at + 8]));
  CUpti_ModuleResourceData loaded{0, cubin.size(), cubin.data()};
  const CUpti_ResourceData resource{.resourceDescriptor = &loaded};
  call_back(CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED, &resource);
  return CUDA_SUCCESS;
}
CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return give(function, new CUfunc_st{module, name});
}
CUresult cuModuleGetGlobal(CUdeviceptr* address, size_t* size, CUmodule module, const char* name) {
  if (std::strcmp(name, "bias") != 0) return CUDA_ERROR_NOT_FOUND;
  *size = sizeof(float);
  return give(address, reinterpret_cast<CUdeviceptr>(module->bias));
}

CUresult cuFuncGetModule(CUmodule* module, CUfunction function) { return give(module, function->module); }
CUresult cuFuncGetName(const char** name, CUfunction function) { return give(name, function->name.c_str()); }
CUresult cuFuncGetAttribute(int* value, CUfunction_attribute which, CUfunction function) {
  switch (which) {
    case CU_FUNC_ATTRIBUTE_NUM_REGS: return give(value, function->module->registers);
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK: return give(value, max_threads(function));
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES: return give(value, 49152);
    default: return give(value, which == CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT ? -1 : 0);
  }
}
CUresult cuFuncGetParamInfo(CUfunction, size_t index, size_t* offset, size_t* size) {
  *offset = 8 * index;
  *size = index == 0 ? 8 : 4;
  return index < 2 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t size) {
  const cuMemAlloc_v2_params parameters{address, size};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuMemAlloc_v2, &parameters,
                [&] { return give(address, reinterpret_cast<CUdeviceptr>(map(0, size, 0))); });
}
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) {
  std::memcpy(host(to), host(from), size);
  return state.fault;
}
CUresult cuMemcpyAsync(CUdeviceptr to, CUdeviceptr from, size_t size, CUstream) {
  return cuMemcpy(to, from, size);
}
CUresult cuMemsetD8(CUdeviceptr to, unsigned char byte, size_t size) {
  std::memset(host(to), byte, size);
  return state.fault;
}
CUresult cuMemAddressReserve(CUdeviceptr* address, size_t size, size_t, CUdeviceptr wish,
                             unsigned long long) {
  return give(address, reinterpret_cast<CUdeviceptr>(map(wish, size, MAP_FIXED_NOREPLACE)));
}
CUresult cuMemGetAllocationGranularity(size_t* unit, const CUmemAllocationProp*,
                                       CUmemAllocationGranularity_flags) {
  return give(unit, 2 << 20);
}
CUresult cuMemCreate(CUmemGenericAllocationHandle* handle, size_t, const CUmemAllocationProp*,
                     unsigned long long) {
  return give(handle, 1);
}
CUresult cuMemMap(CUdeviceptr address, size_t size, size_t, CUmemGenericAllocationHandle,
                  unsigned long long) {
  return cuMemsetD8(address, 0x55, size);
}
CUresult cuMemSetAccess(CUdeviceptr, size_t, const CUmemAccessDesc*, size_t) { return CUDA_SUCCESS; }

CUresult cuEventCreate(CUevent* event, unsigned) { return give(event, new CUevent_st); }
CUresult cuEventRecord(CUevent event, CUstream) { return give(&event->milliseconds, state.clock); }
CUresult cuEventSynchronize(CUevent) { return cuCtxSynchronize(); }
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent stop) {
  return give(milliseconds, stop->milliseconds - start->milliseconds);
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid, unsigned, unsigned, unsigned block, unsigned,
                        unsigned, unsigned, CUstream, void** arguments, void**) {
  const cuLaunchKernel_params parameters{function, grid, 1, 1, block, 1, 1, 0, nullptr, arguments};
  return traced(CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel, &parameters,
                [&] { return launch(function, grid, block, arguments); });
}
CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments, void**) {
  return launch(function, config->gridDimX, config->blockDimX, arguments);
}

CUptiResult cuptiGetResultString(CUptiResult, const char**) { return CUPTI_SUCCESS; }
CUptiResult cuptiSubscribe(CUpti_SubscriberHandle*, CUpti_CallbackFunc callback, void*) {
  state.callback = callback;
  return rules().find("busy") == std::string::npos ? CUPTI_SUCCESS
                                                   : CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
}
CUptiResult cuptiEnableCallback(uint32_t, CUpti_SubscriberHandle, CUpti_CallbackDomain domain,
                                CUpti_CallbackId id) {
  state.enabled.insert({domain, id});
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc lend,
                                           CUpti_BuffersCallbackCompleteFunc take_back) {
  state.lend = lend;
  state.take_back = take_back;
  return CUPTI_SUCCESS;
}
CUptiResult cuptiActivityEnable(CUpti_ActivityKind) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityGetNumDroppedRecords(CUcontext, uint32_t, size_t*) { return CUPTI_SUCCESS; }
CUptiResult cuptiActivityFlushAll(uint32_t) {
  const std::scoped_lock lock(state.mutex);
  for (const CUpti_ActivityKernel9& record : state.records) {
    uint8_t* buffer = nullptr;
    size_t size = 0;
    state.lend(&buffer, &size, &size);
    std::memcpy(buffer, &record, sizeof record);
    state.take_back(nullptr, 0, buffer, size, sizeof record);
  }
  state.records.clear();
  return CUPTI_SUCCESS;
}
// Each buffer has one record.
CUptiResult cuptiActivityGetNextRecord(uint8_t* buffer, size_t, CUpti_Activity** record) {
  if (*record != nullptr) return CUPTI_ERROR_MAX_LIMIT_REACHED;
  *record = reinterpret_cast<CUpti_Activity*>(buffer);
  return CUPTI_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

#include "probe/driver.h"

#include <dlfcn.h>

namespace kernfit::probe {

void* driver_library() {
  static void* const library = dlopen("libcuda.so.1", RTLD_LAZY);
  return library;
}

void* driver_symbol(const char* name) {
  return driver_library() == nullptr ? nullptr : dlsym(driver_library(), name);
}

std::string error_name(CUresult result) {
  const char* name = nullptr;
  return CU(cuGetErrorName)(result, &name) == CUDA_SUCCESS ? name : "";
}

std::string error_text(CUresult result) {
  const char* text = nullptr;
  return CU(cuGetErrorString)(result, &text) == CUDA_SUCCESS ? text : "error " + std::to_string(result);
}

DriverFailure::DriverFailure(CUresult result, const char* doing)
    : std::runtime_error(std::string(doing) + ": " + error_text(result)) {}

std::vector<protocol::Device> list_devices() {
  int count = 0;
  CU(cuDeviceGetCount)(&count);
  std::vector<protocol::Device> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    CUdevice device = 0;
    if (CU(cuDeviceGet)(&device, ordinal) != CUDA_SUCCESS) continue;
    const auto attribute = [&](CUdevice_attribute which) {
      int value = 0;
      CU(cuDeviceGetAttribute)(&value, which, device);
      return value;
    };
    std::array<char, 256> name{};
    CU(cuDeviceGetName)(name.data(), static_cast<int>(name.size()) - 1, device);
    size_t memory = 0;
    CU(cuDeviceTotalMem)(&memory, device);
    const int sm = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) * 10 +
                   attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    devices.push_back(
        {ordinal, name.data(), sm, attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT), memory});
  }
  return devices;
}

Stopwatch::Stopwatch() {
  for (CUevent* event : {&start_, &stop_}) must(CU(cuEventCreate)(event, 0), "creating an event");
}

Stopwatch::~Stopwatch() {
  for (CUevent event : {start_, stop_}) CU(cuEventDestroy)(event);
}

void Stopwatch::start(CUstream stream) { must(CU(cuEventRecord)(start_, stream), "recording an event"); }
void Stopwatch::stop(CUstream stream) { must(CU(cuEventRecord)(stop_, stream), "running the kernel"); }

double Stopwatch::nanoseconds() {
  must(CU(cuEventSynchronize)(stop_), "running the kernel");
  // CUDA 13's header chooses a second version, which drivers before 570 lack.
  static const DriverEntry<CUresult(float*, CUevent, CUevent)> elapsed{driver_symbol("cuEventElapsedTime")};
  float milliseconds = 0;
  must(elapsed(&milliseconds, start_, stop_), "reading an event");
  return milliseconds * 1e6;
}

}  // namespace kernfit::probe

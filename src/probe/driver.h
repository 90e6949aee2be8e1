// The driver's functions, found at run time, so that nothing here links to CUDA.
#pragma once

#include <cuda.h>

#include <stdexcept>
#include <string>
#include <vector>

#include "probe/protocol.h"

namespace kernfit::probe {

// Null where there is no driver.
void* driver_library();
void* driver_symbol(const char* name);

template <class Function>
struct DriverEntry;

template <class... Arguments>
struct DriverEntry<CUresult(Arguments...)> {
  void* address;

  CUresult operator()(Arguments... arguments) const {
    if (address == nullptr) return CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
    return reinterpret_cast<CUresult (*)(Arguments...)>(address)(arguments...);
  }
};

#define KERNFIT_SPELLED(function) #function
// CU(cuMemAlloc)(...) calls the version of the function that cuda.h chooses.
#define CU(function)                                                                             \
  ([] {                                                                                          \
    static void* const found_entry = ::kernfit::probe::driver_symbol(KERNFIT_SPELLED(function)); \
    return ::kernfit::probe::DriverEntry<decltype(function)>{found_entry};                       \
  }())

struct DriverFailure : std::runtime_error {
  DriverFailure(CUresult result, const char* doing);
};

inline void must(CUresult result, const char* doing) {
  if (result != CUDA_SUCCESS) throw DriverFailure(result, doing);
}

std::string error_name(CUresult result);
std::string error_text(CUresult result);
std::vector<protocol::Device> list_devices();

// Times the work between its two marks on the GPU's own clock.
class Stopwatch {
 public:
  Stopwatch();
  Stopwatch(const Stopwatch&) = delete;
  Stopwatch& operator=(const Stopwatch&) = delete;
  ~Stopwatch();

  void start(CUstream stream);
  void stop(CUstream stream);
  // Waits for the second mark. Throws if the work faulted.
  double nanoseconds();

 private:
  CUevent start_ = nullptr;
  CUevent stop_ = nullptr;
};

}  // namespace kernfit::probe

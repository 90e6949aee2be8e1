#include "probe/cupti_library.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

#include "probe/driver.h"

namespace kernfit::probe {
namespace {

// Python's packages keep CUPTI beside the runtime, or in a folder next to it.
std::vector<std::string> folders_near_runtime() {
  std::vector<std::string> folders;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        const std::string path = library->dlpi_name;
        if (const size_t at = path.find("/libcudart.so"); at != std::string::npos) {
          for (const char* step : {"", "/../../cuda_cupti/lib", "/../extras/CUPTI/lib64"})
            static_cast<std::vector<std::string>*>(found)->push_back(path.substr(0, at) + step);
        }
        return 0;
      },
      &folders);
  return folders;
}

void* open_cupti(const std::vector<std::string>& given) {
  if (const char* chosen = std::getenv(protocol::cupti_variable); chosen != nullptr && *chosen != '\0') {
    if (void* library = dlopen(chosen, RTLD_LAZY)) return library;
    throw std::runtime_error(std::string("no CUPTI found: ") + dlerror());
  }
  int driver = 0;
  CU(cuDriverGetVersion)(&driver);
  // CUPTI works with drivers of its own major version and later ones.
  std::vector<std::string> names;
  for (int major = driver / 1000; major >= 12; --major)
    names.push_back("libcupti.so." + std::to_string(major));
  for (const std::string& name : names) {
    if (void* library = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD)) return library;
  }
  std::vector<std::string> folders = folders_near_runtime();
  folders.emplace_back();  // The loader's own path.
  folders.insert(folders.end(), given.begin(), given.end());
  for (std::string& folder : folders) {
    if (!folder.empty()) folder += '/';
    for (const std::string& name : names) {
      if (void* library = dlopen((folder + name).c_str(), RTLD_LAZY)) return library;
    }
  }
  throw std::runtime_error(
      "no CUPTI found. It comes with the CUDA toolkit, version 12 or later: set CUDA_HOME, or set "
      "KERNFIT_CUPTI to the path of libcupti.so");
}

}  // namespace

Cupti::Cupti(const std::vector<std::string>& folders) {
  void* library = open_cupti(folders);
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    if (function == nullptr) throw std::runtime_error(std::string("no CUPTI found: it lacks ") + name);
  };
  find(result_string, "cuptiGetResultString");
  find(subscribe, "cuptiSubscribe");
  find(enable_callback, "cuptiEnableCallback");
  find(register_buffers, "cuptiActivityRegisterCallbacks");
  find(enable_activity, "cuptiActivityEnable");
  find(flush, "cuptiActivityFlushAll");
  find(next_record, "cuptiActivityGetNextRecord");
  find(dropped_records, "cuptiActivityGetNumDroppedRecords");
}

void Cupti::must(CUptiResult result, const char* doing) const {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
    throw std::runtime_error("another profiler is attached to the program, and CUPTI serves only one");
  const char* text = "an unknown error";
  result_string(result, &text);
  throw std::runtime_error(std::string("CUPTI cannot ") + doing + ": " + text);
}

}  // namespace kernfit::probe

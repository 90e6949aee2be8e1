// The driver loads this library, named in CUDA_INJECTION64_PATH, into each process that starts CUDA.
#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <thread>
#include <utility>

#include "probe/disk.h"
#include "probe/launch_log.h"
#include "probe/sampler.h"

namespace kernfit::probe {
namespace {

using namespace std::chrono_literals;

// CUPTI drops the records of a context that is reset.
constexpr auto context_ends = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset, CUPTI_DRIVER_TRACE_CBID_cuDevicePrimaryCtxReset_v2,
     CUPTI_DRIVER_TRACE_CBID_cuCtxDestroy_v2});

class Probe {
 public:
  Probe(Journal& journal, const protocol::Request& request)
      : journal_(journal), cupti_(request.library_folders), log_(journal) {
    if (!request.sampled_kernels.empty()) sampler_.emplace(journal, request);
  }

  void attach();

 private:
  void on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data);
  void on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data);
  void on_runtime_launch(CUpti_CallbackId id, const CUpti_CallbackData& data);
  void on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data);
  void on_records(uint8_t* buffer, size_t size);
  void describe_devices();
  void flush(bool last);
  void keep_flushing();

  Journal& journal_;
  Cupti cupti_;
  LaunchLog log_;
  std::optional<Sampler> sampler_;
  std::once_flag devices_described_;
  std::mutex flush_mutex_;
  bool ended_ = false;
  pid_t process_ = getpid();
};

// Never destroyed: CUDA calls back until the very end of the process.
Probe* probe = nullptr;
// The runtime refuses some launches itself, and passes the others on.
thread_local bool driver_saw_launch = false;

void Probe::describe_devices() {
  std::call_once(devices_described_, [&] {
    for (const protocol::Device& device : list_devices()) journal_.write(device);
  });
}

void Probe::on_driver_call(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  const bool entering = data.callbackSite == CUPTI_API_ENTER;
  if (entering && !sampler_ && std::ranges::count(context_ends, id) == 0) return;
  const std::optional<LaunchCall> call = driver_launch(id, data.functionParams);
  const char* symbol = call && call->runs ? data.symbolName : nullptr;
  if (entering) {
    if (call) return sampler_->before(*call, symbol);
    if (std::ranges::count(context_ends, id) != 0) flush(false);
    return;
  }
  const CUresult result = *static_cast<const CUresult*>(data.functionReturnValue);
  if (!call) {
    if (sampler_) sampler_->follow(id, data.functionParams, result);
    return;
  }
  driver_saw_launch = true;
  describe_devices();
  if (sampler_) sampler_->after(*call, result == CUDA_SUCCESS);
  if (result == CUDA_SUCCESS) return log_.launched(*call, symbol);
  CUfunction function = result == CUDA_ERROR_INVALID_HANDLE ? nullptr : function_of(*call);
  log_.failed(describe(*call, function, symbol), function, result);
}

void Probe::on_runtime_launch(CUpti_CallbackId id, const CUpti_CallbackData& data) {
  if (data.callbackSite == CUPTI_API_ENTER) {
    driver_saw_launch = false;
    return;
  }
  const int result = *static_cast<const int*>(data.functionReturnValue);
  if (result == 0 || std::exchange(driver_saw_launch, true)) return;
  describe_devices();
  if (const std::optional<LaunchCall> call = runtime_launch(id, data.functionParams))
    log_.failed(describe(*call, nullptr, data.symbolName), nullptr, result);
}

void Probe::on_resource(CUpti_CallbackId id, const CUpti_ResourceData& data) {
  if (id != CUPTI_CBID_RESOURCE_MODULE_LOADED) {
    if (sampler_ && id == CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING) sampler_->context_ends(data.context);
    return log_.forget_handles();
  }
  const auto& module = *static_cast<const CUpti_ModuleResourceData*>(data.resourceDescriptor);
  if (module.pCubin == nullptr) return;
  const std::string_view cubin(module.pCubin, module.cubinSize);
  // Named by content, so that the processes of a job share one copy.
  const std::string file =
      std::to_string(std::hash<std::string_view>()(cubin)) + '-' + std::to_string(cubin.size()) + ".cubin";
  const std::string path = journal_.path(file);
  if (access(path.c_str(), F_OK) != 0 && !replace_whole(path, cubin)) return;
  journal_.write(protocol::Loaded{file});
  if (sampler_) sampler_->module_loaded(file, cubin);
}

void Probe::on_callback(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) {
  if (domain == CUPTI_CB_DOMAIN_RESOURCE)
    return on_resource(id, *static_cast<const CUpti_ResourceData*>(data));
  const auto& call = *static_cast<const CUpti_CallbackData*>(data);
  if (domain == CUPTI_CB_DOMAIN_DRIVER_API) return on_driver_call(id, call);
  if (domain == CUPTI_CB_DOMAIN_RUNTIME_API) on_runtime_launch(id, call);
}

void Probe::on_records(uint8_t* buffer, size_t size) {
  // Later versions of the record only add to its end.
  for (CUpti_Activity* record = nullptr; cupti_.next_record(buffer, size, &record) == CUPTI_SUCCESS;) {
    if (record->kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL)
      log_.add_activity(*reinterpret_cast<const CUpti_ActivityKernel9*>(record));
  }
  size_t dropped = 0;
  if (cupti_.dropped_records(nullptr, 0, &dropped) == CUPTI_SUCCESS) log_.add_dropped(dropped);
}

void Probe::flush(bool last) {
  // A forked child inherits the exit handler, but nothing of CUDA.
  if (getpid() != process_) return;
  const std::scoped_lock lock(flush_mutex_);
  if (ended_) return;
  ended_ = last;
  cupti_.flush(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
  log_.write_totals(last);
}

// So that a program that crashes or is killed loses only its last moments.
void Probe::keep_flushing() {
  sigset_t all;
  sigset_t earlier;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &earlier);
  std::thread([this] {
    for (std::chrono::nanoseconds cost = 0s;;) {
      std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(50 * cost, 250ms, 10s));
      const auto began = std::chrono::steady_clock::now();
      flush(false);
      cost = std::chrono::steady_clock::now() - began;
    }
  }).detach();
  pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

void Probe::attach() {
  CUpti_SubscriberHandle subscriber = nullptr;
  const CUpti_CallbackFunc callback = [](void*, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                                         const void* data) { probe->on_callback(domain, id, data); };
  cupti_.must(cupti_.subscribe(&subscriber, callback, nullptr), "attach");
  // An older CUPTI refuses the calls that it does not know, which its programs cannot make.
  const auto enable = [&](CUpti_CallbackDomain domain, std::span<const CUpti_CallbackId> ids) {
    for (const CUpti_CallbackId id : ids) cupti_.enable_callback(1, subscriber, domain, id);
  };
  enable(CUPTI_CB_DOMAIN_DRIVER_API, driver_launch_ids());
  enable(CUPTI_CB_DOMAIN_DRIVER_API, context_ends);
  enable(CUPTI_CB_DOMAIN_RUNTIME_API, runtime_launch_ids());
  enable(CUPTI_CB_DOMAIN_RESOURCE,
         std::to_array<CUpti_CallbackId>({CUPTI_CBID_RESOURCE_MODULE_LOADED,
                                          CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING,
                                          CUPTI_CBID_RESOURCE_CONTEXT_DESTROY_STARTING}));
  if (sampler_) enable(CUPTI_CB_DOMAIN_DRIVER_API, Sampler::callback_ids());

  const auto lend = [](uint8_t** buffer, size_t* size, size_t* most_records) {
    *size = 1 << 20;
    *buffer = static_cast<uint8_t*>(std::malloc(*size));
    *most_records = 0;
  };
  const auto take_back = [](CUcontext, uint32_t, uint8_t* buffer, size_t, size_t used) {
    probe->on_records(buffer, used);
    std::free(buffer);
  };
  cupti_.must(cupti_.register_buffers(lend, take_back), "record kernels");
  cupti_.must(cupti_.enable_activity(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL), "time kernels");
  std::atexit([] { probe->flush(true); });
  keep_flushing();
}

void start(const char* folder) {
  static Journal& journal = *new Journal(folder);
  try {
    const auto requests =
        protocol::records_in<protocol::Request>(read_whole(journal.path(protocol::request_file)));
    // A daemon can outlive kernfit and its folder.
    if (requests.empty()) return;
    probe = new Probe(journal, requests.front());
    probe->attach();
    std::error_code ignored;
    journal.write(protocol::Started{std::filesystem::read_symlink("/proc/self/exe", ignored).string()});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "kernfit: cannot watch this process, which runs on: %s\n", error.what());
    journal.write(protocol::Refusal{error.what()});
  }
}

}  // namespace
}  // namespace kernfit::probe

extern "C" [[gnu::visibility("default")]] int InitializeInjection() {
  static std::once_flag once;
  if (const char* folder = std::getenv(kernfit::protocol::folder_variable))
    std::call_once(once, kernfit::probe::start, folder);
  return 1;
}

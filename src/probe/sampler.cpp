#include "probe/sampler.h"

#include <cstring>
#include <numeric>

#include "probe/cubin_symbols.h"

namespace kernfit::probe {
namespace {

using protocol::Region;

constexpr int most_samples = 8;
// Up to this, all memory is saved, which also covers pointers that no scan can recognise.
constexpr uint64_t small_program_bytes = 32 << 20;

constexpr auto graph_beginnings = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2, CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCapture_v2_ptsz,
     CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph,
     CUPTI_DRIVER_TRACE_CBID_cuStreamBeginCaptureToGraph_ptsz});
constexpr auto graph_ends = std::to_array<CUpti_CallbackId>(
    {CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture, CUPTI_DRIVER_TRACE_CBID_cuStreamEndCapture_ptsz});

void copy_parameters(const LaunchCall& call, CUfunction function, protocol::Sample& sample) {
  const char* packed = nullptr;
  for (void** entry = call.extra; entry != nullptr && *entry != CU_LAUNCH_PARAM_END; entry += 2) {
    if (reinterpret_cast<uintptr_t>(entry[0]) == CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT)
      packed = static_cast<const char*>(entry[1]);
  }
  for (size_t index = 0;; ++index) {
    size_t offset = 0;
    size_t size = 0;
    const CUresult result = CU(cuFuncGetParamInfo)(function, index, &offset, &size);
    if (result == CUDA_ERROR_INVALID_VALUE) return;
    must(result, "reading its parameters takes driver 550 or later");
    if (call.arguments == nullptr && packed == nullptr) throw std::runtime_error("it has no arguments");
    sample.parameters.resize(offset + size);
    std::memcpy(sample.parameters.data() + offset,
                call.arguments != nullptr ? call.arguments[index] : packed + offset, size);
    sample.parameter_offsets.push_back(static_cast<uint32_t>(offset));
  }
}

std::vector<Region> variables_of(CUfunction function, const std::vector<std::string>& names) {
  CUmodule module = nullptr;
  must(CU(cuFuncGetModule)(&module, function), "finding its module");
  std::vector<Region> variables;
  for (const std::string& name : names) {
    CUdeviceptr address = 0;
    size_t size = 0;
    if (CU(cuModuleGetGlobal)(&address, &size, module, name.c_str()) == CUDA_SUCCESS && size != 0)
      variables.push_back({.address = address, .size = size, .variable = name});
  }
  return variables;
}

}  // namespace

thread_local std::unique_ptr<Sampler::Pending> Sampler::pending_;

Sampler::Sampler(Journal& journal, const protocol::Request& request)
    : journal_(journal),
      names_(request.sampled_kernels),
      store_(journal.path(journal.store_file()), request.most_stored_bytes) {}

std::vector<CUpti_CallbackId> Sampler::callback_ids() {
  std::vector<CUpti_CallbackId> ids(graph_beginnings.begin(), graph_beginnings.end());
  ids.insert(ids.end(), graph_ends.begin(), graph_ends.end());
  ids.insert(ids.end(), Allocations::callback_ids().begin(), Allocations::callback_ids().end());
  return ids;
}

void Sampler::follow(CUpti_CallbackId id, const void* parameters, CUresult result) {
  const bool ended = result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  if (ended && std::ranges::count(graph_ends, id) != 0) --recording_graphs_;
  if (result != CUDA_SUCCESS) return;
  if (std::ranges::count(graph_beginnings, id) != 0) ++recording_graphs_;
  allocations_.follow(id, parameters);
}

// Mangled names hold hashes that differ between builds, so the bare name within them decides.
bool Sampler::wants(std::string_view kernel) const {
  return std::ranges::any_of(names_, [&](const std::string& name) {
    return kernel == name || kernel.find(std::to_string(name.size()) + name) != std::string_view::npos;
  });
}

void Sampler::module_loaded(const std::string& file, std::string_view cubin) {
  CubinSymbols symbols = symbols_of(cubin);
  const auto loaded = std::make_shared<const Cubin>(Cubin{file, std::move(symbols.variables)});
  const std::scoped_lock lock(cubins_mutex_);
  for (const std::string& kernel : symbols.kernels) {
    if (wants(kernel)) cubins_[kernel] = loaded;
  }
}

// The first launch of each size, and ever rarer later ones, since data changes as a program goes on.
// Returns how many of this size came before.
std::optional<int64_t> Sampler::due(const protocol::Call& call) {
  Kernel& kernel = kernels_[call.kernel];
  const int64_t launch = kernel.launches[protocol::size_class(call.shape)]++;
  double threads = 1;
  for (size_t i = 0; i < 3; ++i) threads *= 1.0 * call.shape.grid[i] * call.shape.block[i];
  const bool largest = threads >= 2 * kernel.most_threads;
  const bool affordable =
      kernel.sampling_seconds < std::max(1.0, kernel.latest_seconds * static_cast<double>(launch));
  const bool in_turn = launch == 0 || launch == 3 || launch == 32 || launch == 511 || launch == 8192;
  if (!largest && !(in_turn && affordable && kernel.samples < most_samples)) return std::nullopt;
  ++kernel.samples;
  kernel.most_threads = std::max(kernel.most_threads, threads);
  return launch;
}

void Sampler::save_memory(protocol::Sample& sample, CUfunction function, const Cubin& cubin) {
  std::vector<Region> regions = allocations_.regions();
  const uint64_t allocated = std::transform_reduce(regions.begin(), regions.end(), uint64_t{0}, std::plus(),
                                                   [](const Region& region) { return region.size; });
  std::vector<Region> variables = variables_of(function, cubin.variables);
  regions.insert(regions.end(), variables.begin(), variables.end());
  std::ranges::sort(regions, {}, &Region::address);

  Reach reach(regions);
  reach.scan(0, {reinterpret_cast<const char*>(sample.parameters.data()), sample.parameters.size()}, 1);
  for (size_t i = 0; i < regions.size() && allocated <= small_program_bytes; ++i) {
    if (regions[i].variable.empty()) reach.add(i);
  }
  const auto save = [&](Region region) {
    region.before =
        store_.save(region, [&](uint64_t address, std::string_view bytes) { reach.scan(address, bytes, 8); });
    if (!region.before.empty()) sample.regions.push_back(std::move(region));
  };
  for (Region& variable : variables) save(std::move(variable));
  // A variant's variables lie elsewhere, so one that a pointer leads to is also needed at its old address.
  while (const Region* region = reach.next()) save({region->address, region->size, region->on_host});
}

void Sampler::give_up(const std::string& kernel, const std::string& why) {
  journal_.write(protocol::Unsampled{kernel, why});
  pending_.reset();
}

void Sampler::before(const LaunchCall& call, const char* symbol) {
  pending_.reset();
  // Waiting for the GPU would break any graph that is being recorded.
  if (!call.runs || recording_graphs_ > 0) return;
  CUfunction function = function_of(call);
  if (function == nullptr) return;
  const protocol::Call described = describe(call, function, symbol);
  std::shared_ptr<const Cubin> cubin;
  {
    const std::scoped_lock lock(cubins_mutex_);
    const auto found = cubins_.find(described.kernel);
    if (found == cubins_.end()) return;
    cubin = found->second;
  }
  std::unique_lock turn(turn_);
  const std::optional<int64_t> launch = due(described);
  if (!launch) return;
  try {
    must(CU(cuCtxSynchronize)(), "earlier work failed");
    pending_ = std::make_unique<Pending>();
    pending_->turn = std::move(turn);
    protocol::Sample& sample = pending_->sample;
    sample = {.call = described,
              .attributes = attributes_of(function),
              .launch = *launch,
              .cubin = cubin->file,
              .store = journal_.store_file()};
    CU(cuCtxGetLimit)(&sample.stack_limit, CU_LIMIT_STACK_SIZE);
    copy_parameters(call, function, sample);
    save_memory(sample, function, *cubin);
    pending_->stopwatch.start(call.stream);
  } catch (const std::exception& error) {
    give_up(described.kernel, error.what());
  }
}

void Sampler::after(const LaunchCall& call, bool launched) {
  if (!pending_ || !launched) return pending_.reset();
  protocol::Sample& sample = pending_->sample;
  try {
    pending_->stopwatch.stop(call.stream);
    const double nanoseconds = pending_->stopwatch.nanoseconds();
    sample.nanoseconds = static_cast<int64_t>(nanoseconds);
    for (Region& region : sample.regions) {
      region.after = store_.save(region);
      if (region.after.empty()) throw std::runtime_error("its memory was freed while it ran");
    }
    journal_.write(sample);
    Kernel& kernel = kernels_[sample.call.kernel];
    kernel.latest_seconds = nanoseconds * 1e-9;
    kernel.sampling_seconds +=
        std::chrono::duration<double>(Clock::now() - pending_->began).count() - kernel.latest_seconds;
    pending_.reset();
  } catch (const std::exception& error) {
    give_up(sample.call.kernel, error.what());
  }
}

}  // namespace kernfit::probe

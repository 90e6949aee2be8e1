#include "gpu/journals.h"

#include <map>
#include <set>

#include "support/error.h"

namespace kernfit {
namespace {

using protocol::records_in;

Dim3 dim3_of(const protocol::Extent& extent) { return {extent[0], extent[1], extent[2]}; }

// One process's journal and totals.
class ProcessReader {
 public:
  ProcessReader(std::string text, Recording& recording) : text_(std::move(text)), recording_(recording) {
    for (const protocol::Device& device : records_in<protocol::Device>(text_))
      gpus_[device.ordinal] = keep(device);
  }

  // Returns how many shapes were launched but never timed.
  int64_t add_launches() {
    const auto seen = records_in<protocol::Seen>(text_);
    for (const protocol::Seen& each : seen) latest_[each.call.kernel] = each.attributes;
    for (const protocol::Failed& failed : records_in<protocol::Failed>(text_)) add_failure(failed);

    std::set<protocol::Call> counted;
    for (protocol::Ran& ran : records_in<protocol::Ran>(text_)) {
      // CUPTI also has a record, without times, for some launches that fail.
      if (refused_.contains(without_options(ran.call))) ran.count = ran.timed;
      if (ran.count == 0) continue;
      add(ran.call, ran.attributes, latest_[ran.call.kernel]).tally = {ran.count, ran.in_graphs, ran.timed,
                                                                       ran.nanoseconds};
      counted.insert(without_options(ran.call));
    }
    int64_t untimed = 0;
    for (const protocol::Seen& each : seen) {
      if (!counted.insert(without_options(each.call)).second) continue;
      add(each.call, each.attributes, each.attributes).tally.count = 1;
      ++untimed;
    }
    return untimed;
  }

 private:
  // A kernel's own cluster size shows only once it has run.
  static protocol::Call without_options(protocol::Call call) {
    call.shape.cluster = {};
    call.shape.cooperative = false;
    return call;
  }

  const Gpu* keep(const protocol::Device& device) {
    const std::optional<Gpu> gpu = gpu_of(device);
    if (!gpu) return nullptr;
    for (const Gpu& known : recording_.gpus) {
      if (known.name == gpu->name && known.multiprocessors == gpu->multiprocessors) return &known;
    }
    return &recording_.gpus.emplace_back(*gpu);
  }

  RecordedLaunch& add(const protocol::Call& call, const protocol::Attributes& figures,
                      const protocol::Attributes& settings) {
    Launch launch = launch_of(call.shape);
    launch.opt_in = settings.static_shared + settings.max_dynamic_shared > default_shared_limit;
    launch.non_portable_cluster = settings.non_portable_cluster != 0;
    if (figures.max_threads == 0 && figures.registers != 0) {
      // It ran, perhaps from a graph that the probe did not see being built.
      launch.opt_in |= figures.static_shared + launch.dynamic_shared > default_shared_limit;
      launch.non_portable_cluster |= launch.cluster && launch.cluster->count() > portable_cluster_blocks;
    }
    return recording_.launches.emplace_back(
        RecordedLaunch{call.kernel.empty() ? Name() : Name(call.kernel),
                       gpus_[call.device],
                       launch,
                       {figures.registers, figures.static_shared, figures.local, figures.max_threads,
                        figures.max_dynamic_shared}});
  }

  // The journal has the first of each failure, and the totals have its repeats.
  void add_failure(const protocol::Failed& failed) {
    const auto [entry, first] = failures_.try_emplace({failed.call, failed.attributes.registers, failed.code},
                                                      recording_.launches.size());
    refused_.insert(without_options(failed.call));
    if (first) {
      // The runtime refuses some launches before the driver can be asked about the kernel.
      const protocol::Attributes& settings =
          failed.attributes.registers != 0 ? failed.attributes : latest_[failed.call.kernel];
      add(failed.call, failed.attributes, settings).error = error_of(failed);
    }
    recording_.launches[entry->second].tally.count += failed.count;
  }

  static RecordedError error_of(const protocol::Failed& failed) {
    // The runtime's other errors have the driver's numbers.
    if (failed.code == 9) return {9, "cudaErrorInvalidConfiguration", "invalid configuration argument"};
    if (failed.code == 98) return {98, "cudaErrorInvalidDeviceFunction", "invalid device function"};
    return {failed.code, failed.error_name, failed.error_text};
  }

  std::string text_;
  Recording& recording_;
  std::map<int, const Gpu*> gpus_;
  std::map<std::string, protocol::Attributes> latest_;
  std::map<std::tuple<protocol::Call, int, int>, size_t> failures_;
  std::set<protocol::Call> refused_;
};

struct Losses {
  int64_t cut_short = 0;
  int64_t dropped = 0;
  int64_t untimed = 0;
};

void describe(const Losses& losses, std::vector<Finding>& findings) {
  if (losses.cut_short != 0) {
    findings.push_back({"cut_short", Severity::note,
                        formatted("{} ended abruptly, so the counts and times lack its last moments.",
                                  losses.cut_short == 1 ? "A process" : "More than one process")});
  }
  if (losses.dropped != 0) {
    findings.push_back({"dropped", Severity::warning,
                        formatted("CUPTI lost the records of {}.", counted(losses.dropped, "launch"))});
  }
  if (losses.untimed != 0 && losses.cut_short == 0) {
    findings.push_back({"untimed", Severity::note,
                        formatted("No time for {}, counted once each: they are in a graph that never ran, or "
                                  "the program's own profiler took their records.",
                                  counted(losses.untimed, "launch shape"))});
  }
}

}  // namespace

std::optional<Gpu> gpu_of(const protocol::Device& device) {
  const Gpu* capability = gpu_for({device.sm});
  if (capability == nullptr) return std::nullopt;
  Gpu gpu{capability->name, capability->limits, device.multiprocessors,
          static_cast<int64_t>(device.memory >> 20)};
  try {
    if (const Gpu& card = find_gpu(device.name); card.limits == gpu.limits) gpu.name = card.name;
  } catch (const Error&) {
    return gpu;
  }
  return gpu;
}

Launch launch_of(const protocol::Shape& shape) {
  Launch launch{.block = dim3_of(shape.block),
                .grid = dim3_of(shape.grid),
                .dynamic_shared = shape.dynamic_shared,
                .cooperative = shape.cooperative};
  if (dim3_of(shape.cluster).count() > 1) launch.cluster = dim3_of(shape.cluster);
  return launch;
}

Journals read_journals(const fs::path& folder) {
  std::set<fs::path> paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == protocol::journal_suffix) paths.insert(entry.path());
  }
  Journals journals;
  Recording& recording = journals.recording;
  std::set<std::string> cubins;
  Losses losses;
  for (fs::path path : paths) {
    std::string text = read_file(path);
    text.resize(text.rfind('\n') + 1);
    text += read_file_if_there(path.replace_extension(protocol::totals_suffix)).value_or("");
    for (const auto& refusal : records_in<protocol::Refusal>(text)) recording.refusal = refusal.message;
    for (const auto& started : records_in<protocol::Started>(text))
      recording.programs.push_back(started.program);
    for (const auto& loaded : records_in<protocol::Loaded>(text)) {
      if (cubins.insert(loaded.cubin).second) recording.cubins.push_back((folder / loaded.cubin).string());
    }
    std::ranges::move(records_in<protocol::Sample>(text), std::back_inserter(journals.samples));
    std::ranges::move(records_in<protocol::Unsampled>(text), std::back_inserter(journals.unsampled));
    const std::vector<protocol::Tally> tallies = records_in<protocol::Tally>(text);
    const protocol::Tally tally = tallies.empty() ? protocol::Tally() : tallies.back();
    const size_t earlier = recording.launches.size();
    losses.untimed += ProcessReader(std::move(text), recording).add_launches();
    losses.dropped += tally.dropped;
    if (!tally.complete && recording.launches.size() != earlier) ++losses.cut_short;
  }
  describe(losses, recording.findings);
  return journals;
}

}  // namespace kernfit

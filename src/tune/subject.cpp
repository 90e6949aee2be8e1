#include "tune/subject.h"

#include <cmath>

#include "analyze/call_graph.h"
#include "search/impact.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t most_leading = 3;
constexpr double leading_share = 0.75;

const Gpu& busiest_gpu(const Recording& recording) {
  std::map<const Gpu*, int64_t> times;
  for (const RecordedLaunch& launch : recording.launches) {
    if (launch.gpu != nullptr && launch.error.code == 0) times[launch.gpu] += launch.tally.nanoseconds;
  }
  if (times.empty()) fail("the program ran no kernel. `kernfit run` says whether a launch failed");
  return *std::ranges::max_element(times, {}, [](const auto& time) { return time.second; })->first;
}

// A private name holds a hash of its file's path, which two builds need not share.
std::vector<const Function*> kernels_named(const std::vector<Row>& rows, Name name) {
  std::vector<const Function*> found;
  for (const auto spelling : {&Name::portable, &Name::stable}) {
    for (const Row& row : rows) {
      if ((row.function->name.*spelling)() == (name.*spelling)()) found.push_back(row.function);
    }
    if (!found.empty()) break;
  }
  return found;
}

std::string why_unsound(const Function& kernel) {
  for (const Function* function : reachable(kernel)) {
    if (!function->indirect_prototypes.empty() ||
        std::ranges::count(function->calls, CallKind::indirect, &Call::kind) != 0)
      return "it calls through function pointers or virtual functions, which lead elsewhere in another build";
    for (const Call& call : function->calls) {
      const std::string_view callee = call.callee.mangled();
      if (callee == "malloc" || callee == "free") return "it uses the device's heap, which cannot be saved";
      if (contains(callee, "cudaCDP") || contains(callee, "cudaLaunchDevice") ||
          callee.starts_with("cudaGraph"))
        return "it launches other work";
    }
  }
  return "";
}

std::string why_unsampled(const Subject& subject, const Journals& journals) {
  for (const protocol::Unsampled& each : journals.unsampled) {
    if (Name(each.kernel).stable() == subject.kernel->name.stable()) return each.why;
  }
  return subject.tally.in_graphs != 0 ? "it ran only from graphs" : "none of its launches could be saved";
}

double distance(const Launch& first, const Launch& second) {
  const auto blocks = [](const Launch& launch) {
    return std::log2(static_cast<double>(launch.grid.value_or(Dim3()).count()));
  };
  return std::abs(std::floor(blocks(first)) - std::floor(blocks(second))) +
         (first.block != second.block ? 64 : 0) +
         (first.dynamic_shared / 4096 != second.dynamic_shared / 4096 ? 8 : 0);
}

}  // namespace

void weigh_samples(std::vector<WeightedSample>& samples,
                   const std::vector<std::pair<Launch, Tally>>& shapes) {
  double total = 0;
  for (const auto& [launch, tally] : shapes) {
    const auto far = [&](const WeightedSample& each) {
      return distance(launch, launch_of(each.sample.call.shape));
    };
    const double nearest = far(*std::ranges::min_element(samples, {}, far));
    // Launches of one size can differ in their data, and then the long ones matter more.
    const auto part = [&](const WeightedSample& each) {
      return far(each) == nearest ? static_cast<double>(each.sample.nanoseconds + 1) : 0;
    };
    double parts = 0;
    for (const WeightedSample& each : samples) parts += part(each);
    for (WeightedSample& each : samples)
      each.weight += static_cast<double>(tally.nanoseconds + 1) * part(each) / parts;
    total += static_cast<double>(tally.nanoseconds);
  }
  // A first launch runs cold, and often on data that is not yet typical.
  std::ranges::stable_sort(samples, std::greater(), [](const WeightedSample& each) {
    return each.sample.launch == 0 ? each.weight / 2 : each.weight;
  });
  std::vector<Launch> led;
  double covered = 0;
  for (WeightedSample& each : samples) {
    const Launch launch = launch_of(each.sample.call.shape);
    const auto alike = [&](const Launch& other) { return distance(launch, other) == 0; };
    if (std::ranges::any_of(led, alike)) continue;
    each.leading = true;
    led.push_back(launch);
    for (const WeightedSample& other : samples)
      covered += alike(launch_of(other.sample.call.shape)) ? other.weight : 0;
    if (led.size() == most_leading || covered >= leading_share * total) break;
  }
}

Workload workload_of(const Variant& baseline, const Journals& journals) {
  Workload workload{&busiest_gpu(journals.recording)};
  const std::vector<Row> rows = kernel_rows(baseline, {{workload.gpu}});
  if (rows.empty()) {
    fail("the sources are not built for {}. Add -arch={} to their flags, as the program should have",
         workload.gpu->title(), workload.gpu->arch().name());
  }
  std::map<std::string_view, std::vector<std::pair<Launch, Tally>>> shapes;
  double total = 1;
  for (const RecordedLaunch& launch : journals.recording.launches) {
    if (launch.error.code != 0 || launch.gpu != workload.gpu) continue;
    total += static_cast<double>(launch.tally.nanoseconds);
    shapes[launch.kernel.mangled()].emplace_back(launch.launch, launch.tally);
  }
  Words launched;
  for (auto& [name, its_shapes] : shapes) {
    launched.push_back(Name(name).brief());
    const std::vector<const Function*> kernels = kernels_named(rows, Name(name));
    if (kernels.empty()) continue;
    Subject& subject = workload.subjects.emplace_back(Subject{kernels.front()});
    std::ranges::stable_sort(its_shapes, std::greater(),
                             [](const auto& shape) { return shape.second.nanoseconds; });
    for (const auto& [launch, tally] : its_shapes) {
      subject.tally.add(tally);
      subject.launches.push_back(launch);
    }
    subject.share = static_cast<double>(subject.tally.nanoseconds) / total;
    for (const protocol::Sample& sample : journals.samples) {
      if (sample.call.kernel == name) subject.samples.push_back({sample});
    }
    if (!subject.samples.empty()) weigh_samples(subject.samples, its_shapes);
    subject.unsound = why_unsound(*subject.kernel);
    if (subject.unsound.empty() && subject.samples.empty())
      subject.unsound = why_unsampled(subject, journals);
    if (std::ranges::any_of(kernels, [&](const Function* other) {
          return code_identity(*other) != code_identity(*subject.kernel);
        }))
      subject.unsound = "several units have different kernels of this name";
  }
  if (workload.subjects.empty())
    fail("the program launched no kernel of these sources, but only {}", listed(launched));
  std::ranges::stable_sort(workload.subjects, std::greater(), &Subject::share);
  return workload;
}

}  // namespace kernfit

#include "tune/tune.h"

#include <csignal>

#include "analyze/occupancy.h"
#include "analyze/selection.h"
#include "search/side_effects.h"
#include "support/error.h"
#include "toolkit/interrupt.h"
#include "tune/confirmation.h"
#include "tune/qualification.h"
#include "tune/replay_meter.h"

namespace kernfit {
namespace {

using namespace std::chrono_literals;

constexpr double least_share = 0.01;

double seconds_since(Clock::time_point began) {
  return std::chrono::duration<double>(Clock::now() - began).count();
}

bool is_interrupted(const std::function<void()>& work) {
  try {
    work();
  } catch (const Error&) {
    if (take_interrupt()) return true;
    throw;
  }
  return take_interrupt();
}

Journals record(Station& station, const Workbench& bench, const Words& program,
                std::vector<Finding>& findings) {
  std::set<std::string> names;
  for (const Function* kernel : bench.baseline().kernels()) names.emplace(kernel->name.bare());
  const fs::path log = station.folder() / "output";
  Journals journals = station.watch(program, {{names.begin(), names.end()}, log});
  const Recording& recording = journals.recording;
  if (!recording.refusal.empty()) throw Error(recording.refusal);
  const Ending ending = recording.ending;
  if (ending.signal == SIGTERM || ending.signal == SIGHUP) fail("the program was stopped");
  if (ending.succeeded()) return journals;
  if (journals.samples.empty()) {
    const std::string output = read_file(log);
    fail("the program exited with {} before it ran a kernel of these sources:\n{}", ending.exit_code,
         output.substr(output.size() - std::min<size_t>(output.size(), 1000)));
  }
  findings.push_back({"program_failed", Severity::warning,
                      formatted("The program exited with {}. The launches that it made until then were used.",
                                ending.exit_code)});
  return journals;
}

std::deque<Target> targets_of(const Workload& workload, Workbench& bench, const Patterns& wanted) {
  std::deque<Target> targets;
  for (const Subject& subject : workload.subjects) {
    if (!subject.measurable() || !matches_any(wanted, subject.kernel->name)) continue;
    const Definition& definition = bench.definition_of(*subject.kernel);
    auto target = std::ranges::find_if(
        targets, [&](const Target& each) { return each.definition->same_place(definition); });
    if (target == targets.end()) target = targets.insert(targets.end(), Target{&definition});
    target->subjects.push_back(&subject);
    target->share += subject.share;
  }
  std::erase_if(targets, [&](const Target& target) { return wanted.empty() && target.share < least_share; });
  for (Target& target : targets) {
    const std::vector<Name> names = bench.survey().instances(*target.definition);
    for (const Function* kernel : bench.baseline().kernels()) {
      if (std::ranges::count(names, kernel->name.stable().demangled(), &Name::demangled) != 0 ||
          std::ranges::count(target.subjects, kernel, &Subject::kernel) != 0)
        target.instances.push_back(kernel);
    }
  }
  std::ranges::stable_sort(targets, std::greater(), &Target::share);
  return targets;
}

KernelResources resources_of(const Function& kernel, const Launch& launch, const Gpu& gpu) {
  return {kernel.registers.value, kernel.stack.value, make_row(kernel, &gpu).worst_spill_bytes(),
          occupancy_at(*gpu.limits, usage_of(kernel, launch.dynamic_shared),
                       static_cast<int>(launch.block.count()))
              .blocks_per_sm};
}

TunedKernel describe(const Subjects& subjects, const TuneContext& context,
                     const std::optional<Candidate>& result) {
  const Subject& hottest = *subjects.front();
  TunedKernel kernel{.name = hottest.kernel->name,
                     .instances = static_cast<int>(subjects.size()),
                     .by_reruns = hottest.by_reruns};
  Tally tally;
  for (const Subject* subject : subjects) {
    tally.add(subject->tally);
    kernel.share += subject->share;
    kernel.samples += subject->unsound.empty() ? static_cast<int>(subject->samples.size()) : 0;
  }
  kernel.launches = tally.count;
  kernel.nanoseconds =
      static_cast<double>(tally.nanoseconds) / static_cast<double>(std::max<int64_t>(tally.timed, 1));
  if (!hottest.measurable()) kernel.declined = hottest.unsound;
  kernel.after = kernel.before = resources_of(*hottest.kernel, hottest.launches.front(), context.gpu);
  if (!result) return kernel;
  kernel.after = resources_of(*result->variant->twin(*hottest.kernel), hottest.launches.front(), context.gpu);
  kernel.speedup = speedup_of(context.judge.ratios(*result, subjects));
  return kernel;
}

void add_variants(TunedKernel& kernel, const Target& target, const TuneContext& context) {
  for (const Candidate& candidate : target.candidates) {
    TriedVariant& tried = kernel.variants.emplace_back(
        TriedVariant{edit_texts(candidate.edits), candidate.fate, candidate.why});
    if (const Function* twin =
            candidate.variant->built() ? candidate.variant->twin(target.kernel()) : nullptr)
      tried.resources = resources_of(*twin, target.launch(), context.gpu);
    if (candidate.fate != VariantFate::timed) continue;
    tried.speedup = speedup_of(context.judge.ratios(candidate, target.subjects));
    tried.nanoseconds = kernel.nanoseconds / tried.speedup.value;
    tried.conditions = {candidate.conditions.difference,
                        candidate.needs_promise ? candidate.conditions.max_block : 0};
    tried.allowed = candidate.meets(context.allowed);
    tried.chosen = &candidate == target.chosen;
  }
  std::ranges::stable_sort(kernel.variants, {}, [](const TriedVariant& tried) {
    return std::tuple(tried.fate, tried.nanoseconds);
  });
}

std::vector<TunedKernel> describe_all(const Workload& workload, const TuneContext& context,
                                      const std::optional<Candidate>& result, const Patterns& wanted) {
  std::vector<TunedKernel> kernels;
  std::set<const Subject*> searched;
  for (const Target& target : context.targets) {
    add_variants(kernels.emplace_back(describe(target.subjects, context, result)), target, context);
    searched.insert(target.subjects.begin(), target.subjects.end());
  }
  for (const Subject& subject : workload.subjects) {
    const bool asked =
        wanted.empty() ? subject.share >= least_share : matches_any(wanted, subject.kernel->name);
    if (!searched.contains(&subject) &&
        (asked || (result && std::ranges::count(result->changed, &subject) != 0)))
      kernels.push_back(describe({&subject}, context, result));
  }
  std::ranges::stable_sort(kernels, std::greater(), &TunedKernel::share);
  return kernels;
}

}  // namespace

Tuning tune(Station& station, const TuneOptions& options) {
  WorkbenchOptions bench_options;
  for (const Gpu& gpu : station.gpus()) bench_options.gpus.push_back(gpu.arch());
  Workbench bench(options.inputs, options.sources, bench_options);
  if (!bench.baseline().built()) fail("{}\n`kernfit fix` looks for a remedy", bench.baseline().problem);
  Patterns named = options.kernels;
  for (const BlockPromise& promise : options.promises) {
    if (promise.kernels) named.push_back(*promise.kernels);
  }
  require_matches(bench.baseline().program, named);

  Tuning tuning;
  options.progress("running the program", 0, 1, 0);
  const Clock::time_point started = Clock::now();
  const Journals journals = record(station, bench, options.program, tuning.findings);
  RerunMeter rerun_meter(station, bench, options.program, options.reruns, journals.recording.ending,
                         seconds_since(started));
  Meter* reruns = options.reruns.verify.empty() ? nullptr : &rerun_meter;
  ReplayMeter replays(station, bench.baseline());
  Workload workload = workload_of(bench.baseline(), journals);
  tuning.gpu = workload.gpu->title();
  if (std::ranges::none_of(workload.subjects, [&](const Subject& each) {
        return matches_any(options.kernels, each.kernel->name);
      }))
    fail("the program did not launch {}", options.kernels.front().text());

  const Clock::time_point began = Clock::now();
  options.progress("replaying its launches", 0, 1, 0);
  std::ranges::move(qualify(workload, bench, replays, reruns, options.tolerance, station.folder()),
                    std::back_inserter(tuning.findings));
  std::deque<Target> targets = targets_of(workload, bench, options.kernels);
  const Safety safety(workload, options.promises, grid_waiting_kernels(bench));
  Judge judge(workload, safety, replays, reruns, options.tolerance);
  TuneContext context{bench, *workload.gpu, safety, judge, targets, {options.tolerance}, options.progress};
  const Clock::time_point deadline = Clock::now() + options.budget;
  bench.stop_at(deadline + 10s);  // A variant that takes the compiler very long must not hold up the end.
  Search search(context, deadline);
  // Each job waits in a queue, and each batch of reruns has to run the unchanged program too.
  if (station.has_launcher() || reruns != nullptr) context.measuring_period = 20s;
  const bool interrupted = is_interrupted([&] {
    if (!targets.empty() && !search.run()) tuning.stopped_by = "time";
  });
  bench.stop_at({});
  std::optional<Candidate> result;
  const auto conclude = [&] {
    if (interrupted) search.measure();

    result = confirm(context, tuning);
  };
  // Only a second Ctrl-C gives up.
  if (interrupted) tuning.stopped_by = "interrupt";
  if (interrupted || (is_interrupted(conclude) && !result)) conclude();
  tuning.kernels = describe_all(workload, context, result, options.kernels);
  tuning.seconds = seconds_since(began);
  return tuning;
}

}  // namespace kernfit

#include "tune/qualification.h"

#include <cmath>

#include "analyze/link.h"
#include "load/load.h"
#include "search/impact.h"
#include "support/error.h"

namespace kernfit {
namespace {

// Their handles mean nothing in another process, and what a surface gets cannot be compared.
bool uses_textures(Workbench& bench, const Function& kernel) {
  constexpr std::array prefixes{"tex1D",  "tex2D",  "tex3D",  "texCubemap",
                                "surf1D", "surf2D", "surf3D", "surfCubemap"};
  return bench.survey().reaches(bench.definition_of(kernel), [&](Name callee) {
    return std::ranges::any_of(prefixes,
                               [&](const char* prefix) { return callee.bare().starts_with(prefix); });
  });
}

// Those whose definition is found. It declines the others, and those whose source shows textures.
std::vector<Subject*> with_definitions(Workload& workload, Workbench& bench) {
  std::vector<Subject*> found;
  for (Subject& subject : workload.subjects) {
    try {
      if (uses_textures(bench, *subject.kernel))
        subject.unsound = "it uses textures or surfaces, which cannot be saved";
      found.push_back(&subject);
    } catch (const Error& error) {
      stop_if_interrupted();
      subject.unsound = first_error(error.what());
    }
  }
  return found;
}

class ProgramCode {
 public:
  explicit ProgramCode(fs::path folder) : folder_(std::move(folder)) {}

  // Whether the program ran other machine code than the sources give.
  bool differs(const Subject& subject) {
    const protocol::Sample& sample = subject.samples.front().sample;
    const auto [entry, is_new] = cubins_.try_emplace(sample.cubin);
    if (is_new) {
      entry->second = load_inputs({(folder_ / sample.cubin).string()}, {.cubin = {.hash_code = true}});
      link(entry->second);
    }
    for (const Module& module : entry->second.modules) {
      const auto kernel = std::ranges::find(module.functions, Name(sample.call.kernel), &Function::name);
      if (kernel != module.functions.end()) return code_identity(*kernel) != code_identity(*subject.kernel);
    }
    return false;
  }

 private:
  fs::path folder_;
  std::map<std::string, Program> cubins_;
};

std::string why_unsound(const Reading& reading, bool other_code, double tolerance) {
  if (reading.fate != VariantFate::timed) return "it does not replay: " + reading.why;
  const double difference = size_of(reading.difference);
  if (difference != 0 && other_code && !reading.varies)
    return "the sources give other output than the program did. Give the flags that it was built with";
  if (difference <= std::max(tolerance, rounding_limit)) return "";
  return reading.varies ? "it differs from itself between runs, by more than rounding"
                        : "a replay gives other output than the program got: it differs from itself between "
                          "runs, or uses state that cannot be saved";
}

std::vector<Entry> entries_of(const std::vector<Subject*>& subjects, const Variant& baseline) {
  std::vector<Entry> entries;
  entries.reserve(subjects.size());
  for (const Subject* subject : subjects) entries.push_back({subject, &baseline});
  return entries;
}

void try_reruns(const std::vector<Subject*>& subjects, const Variant& baseline, Meter& reruns) {
  const std::vector<Reading> readings = reruns.measure(entries_of(subjects, baseline), Care::outputs_only);
  for (size_t i = 0; i < subjects.size(); ++i) {
    Subject& subject = *subjects[i];
    subject.own_difference = 0;
    subject.by_reruns = readings[i].fate == VariantFate::timed;
    if (!subject.by_reruns) append(subject.unsound, "; and with the unchanged sources, {}", readings[i].why);
  }
}

}  // namespace

std::vector<Finding> qualify(Workload& workload, Workbench& bench, Meter& replays, Meter* reruns,
                             double tolerance, const fs::path& folder) {
  std::vector<Subject*> replayed;
  for (Subject& subject : workload.subjects) {
    if (subject.unsound.empty()) replayed.push_back(&subject);
  }
  std::vector<Subject*> editable;
  const std::vector<Reading> readings =
      replays.measure_during([&] { editable = with_definitions(workload, bench); },
                             entries_of(replayed, bench.baseline()), Care::outputs_only);
  ProgramCode program(folder);
  std::vector<Finding> findings;
  Finding other_code{"other_code", Severity::warning};
  for (size_t i = 0; i < replayed.size(); ++i) {
    Subject& subject = *replayed[i];
    if (!subject.unsound.empty()) continue;
    const bool differs = program.differs(subject);
    if (differs) other_code.functions.push_back(subject.kernel->name);
    subject.unsound = why_unsound(readings[i], differs, tolerance);
    subject.own_difference = size_of(readings[i].difference);
    if (subject.own_difference == 0 || !subject.unsound.empty()) continue;
    findings.push_back({"varies",
                        Severity::warning,
                        formatted("{} differs from itself between runs, by up to {:.1e}.",
                                  subject.kernel->name.brief(), subject.own_difference),
                        subject.own_difference > tolerance
                            ? "No variant of it is chosen without a --tolerance above that."
                            : "",
                        {subject.kernel->name}});
  }
  if (!other_code.functions.empty()) {
    other_code.message =
        formatted("The program ran other machine code for {} than these sources and flags give.",
                  other_code.functions.front().brief());
    other_code.next_step = "Gains are against the sources. Rebuild the program, or give its flags.";
    findings.push_back(std::move(other_code));
  }
  std::erase_if(editable, [](const Subject* subject) { return subject->unsound.empty(); });
  if (reruns != nullptr) try_reruns(editable, bench.baseline(), *reruns);
  return findings;
}

}  // namespace kernfit

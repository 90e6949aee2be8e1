#include "tune/rerun_meter.h"

#include <csignal>
#include <utility>

#include "search/impact.h"
#include "support/parallel.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t thorough_rounds = 6;

}  // namespace

RerunMeter::RerunMeter(Station& station, const Workbench& bench, Words program, RerunOptions options,
                       Ending first_run, double seconds)
    : station_(station),
      bench_(bench),
      program_(std::move(program)),
      options_(std::move(options)),
      first_run_(first_run),
      seconds_(seconds) {}

fs::path RerunMeter::program_of(const Variant& variant) {
  return station_.folder() / formatted("program-{}", static_cast<const void*>(&variant));
}

void RerunMeter::link(const Variant& variant) {
  const ScratchFolder scratch;
  const auto unit_at = [&](size_t i) -> const Unit& {
    return variant.rebuilt.contains(i) ? variant.rebuilt.at(i).unit : *bench_.units()[i].unit;
  };
  Words objects(bench_.units().size());
  parallel_for(objects.size(), [&](size_t i) {
    objects[i] = (scratch.path() / formatted("unit{}.o", i)).string();
    write_file(objects[i],
               toolkit_.compile_object(
                   unit_at(i), variant.rebuilt.contains(i) ? variant.rebuilt.at(i).overlay : Overlay()));
  });
  const Unit& unit = unit_at(0);
  Words words{require_tool(unit.nvcc, unit.folder), "-o", program_of(variant).string()};
  for (const Words* more :
       {&unit.flags, &unit.arch_flags, &std::as_const(objects), &std::as_const(options_.link_flags)})
    words.insert(words.end(), more->begin(), more->end());
  const Finished finished = system_runner().run({words, unit.folder, {{"TMPDIR", scratch.path().string()}}});
  if (!finished.succeeded)
    fail("the sources do not link into a program; --link-flags adds what they lack:\n{}", finished.output);
}

void RerunMeter::run(const Variant& variant, Runs& runs) {
  Words words = program_;
  words.front() = program_of(variant).string();
  const fs::path output = station_.folder() / "output";
  const Recording recording =
      station_.watch(words, {.log = output, .seconds = static_cast<unsigned>(10 * seconds_) + 10}).recording;
  const Ending ending = recording.ending;
  if (ending.signal == SIGINT || ending.signal == SIGTERM || ending.signal == SIGHUP)
    std::raise(ending.signal);
  stop_if_interrupted();
  Words verify = options_.verify;
  for (std::string& word : verify) word = replaced(word, "{output}", output.string());
  const auto failed = [](const RecordedLaunch& launch) { return launch.error.code != 0; };
  if (ending.exit_code == 128 + SIGALRM) {
    runs.reading = {VariantFate::hangs, "the program ran 10 times as long, and was stopped"};
  } else if (ending.exit_code != first_run_.exit_code && !ending.succeeded()) {
    runs.reading = {VariantFate::faults, formatted("the program exits with {}", ending.exit_code)};
  } else if (&variant != &bench_.baseline() && std::ranges::any_of(recording.launches, failed)) {
    runs.reading = {VariantFate::faults, "a launch fails"};
  } else if (!station_.run(verify).succeeded) {
    runs.reading = {VariantFate::differs, "the --verify command fails"};
  }
  std::unordered_map<Name, double> totals;
  for (const RecordedLaunch& launch : recording.launches)
    totals[launch.kernel.stable()] += static_cast<double>(launch.tally.nanoseconds);
  for (const auto& [kernel, total] : totals) {
    if (total > 0) runs.nanoseconds[kernel].push_back(total);
  }
}

std::vector<Reading> RerunMeter::measure(const std::vector<Entry>& entries, Care care) {
  if (entries.empty()) return {};
  std::vector<const Variant*> variants{&bench_.baseline()};
  for (const Entry& entry : entries) {
    if (std::ranges::count(variants, entry.variant) == 0) variants.push_back(entry.variant);
  }
  std::vector<Runs> runs(variants.size());
  parallel_for(variants.size(), [&](size_t i) {
    try {
      if (!fs::exists(program_of(*variants[i]))) link(*variants[i]);
    } catch (const Error& error) {
      stop_if_interrupted();
      runs[i].reading = {VariantFate::not_built, first_error(error.what())};
    }
  });
  for (size_t round = 0; round < (care == Care::thorough ? thorough_rounds : 1); ++round) {
    for (size_t turn = 0; turn < variants.size(); ++turn) {
      const size_t i = (round + turn) % variants.size();
      if (runs[i].reading.fate == VariantFate::timed) run(*variants[i], runs[i]);
    }
  }
  // Few of those at a first look are needed again.
  for (size_t i = 1; i < variants.size() && care == Care::first_look; ++i)
    fs::remove(program_of(*variants[i]));

  std::vector<Reading> readings;
  for (const Entry& entry : entries) {
    Runs& own = runs[static_cast<size_t>(std::ranges::find(variants, entry.variant) - variants.begin())];
    Reading& reading =
        readings.emplace_back(runs[0].reading.fate == VariantFate::timed ? own.reading : runs[0].reading);
    const Ratios& before = runs[0].nanoseconds[entry.subject->kernel->name.stable()];
    const Ratios& after = own.nanoseconds[entry.kernel().name.stable()];
    if (reading.fate != VariantFate::timed) continue;
    if (before.empty() || after.size() != before.size())
      reading = {VariantFate::faults, "a rerun did not launch it"};
    reading.ratios = quotient(after, before);
  }
  return readings;
}

}  // namespace kernfit

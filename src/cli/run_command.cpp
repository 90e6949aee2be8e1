#include "analyze/link.h"
#include "analyze/profile.h"
#include "cli/io.h"
#include "cli/station_options.h"
#include "gpu/foreground.h"
#include "render/profile_view.h"

namespace kernfit {
namespace {

// A module that cannot be read leaves its kernels with the driver's own figures.
Program load_named(const std::vector<std::string>& files, const std::string& label) {
  Program program = load_inputs(files, {});
  for (Module& module : program.modules) module.place.input = label;
  link(program);
  return program;
}

class RunCommand : public Command {
  void declare(Options& options) override {
    options.positional("program", "After --, the program and its arguments", misplaced_);
    options.value("--save", "FILE", "Save the launches, for --launches in check and diff",
                  [&](const std::string& path) { saved_ = path; });
    declare_station(options, station_);
    declare_rows(options, arguments);
    options.examples({"kernfit run -- ./app 100", "kernfit run --save launches.json -- python train.py"},
                     "It exits as the program did, or with 1 if that exited 0 after a failed launch");
  }

  int run() override {
    if (!misplaced_.empty()) arguments.program.clear();
    require_program(arguments, {arguments.output, saved_});
    const Ending ending = watch_and_report();
    die_like(ending);
    return ending.exit_code;
  }

  Ending watch_and_report() {
    Station station(station_);
    const Recording recording = station.watch(arguments.program).recording;
    if (!recording.refusal.empty() && recording.programs.empty()) throw Error(recording.refusal);
    const bool lacks_code = std::ranges::any_of(
        recording.launches, [](const RecordedLaunch& launch) { return launch.error.code == no_binary.code; });
    const Program loaded = load_named(recording.cubins, arguments.program.front());
    const Program files = load_named(lacks_code ? recording.programs : Words(), arguments.program.front());
    const Profile profile = profile_of(recording, loaded, files, arguments.scope.kernels);
    if (!saved_.empty()) write_file(saved_, [&](const Sink& sink) { write_saved_launches(recording, sink); });
    print_result(arguments, profile_records(profile),
                 [&] { return profile_document(profile, arguments.most_rows); });
    if (!recording.refusal.empty()) throw Error(recording.refusal);
    if (!recording.ending.succeeded()) return recording.ending;
    if (!profile.failures.empty()) return {exit_failure_found};
    if (!arguments.scope.kernels.empty()) require_matches(loaded, arguments.scope.kernels);
    return {exit_done};
  }

  StationOptions station_;
  std::string saved_;
  Words misplaced_;
};

}  // namespace

std::unique_ptr<Command> run_command() { return std::make_unique<RunCommand>(); }

}  // namespace kernfit

#pragma once

#include "gpu/station.h"
#include "search/workbench.h"
#include "tune/meter.h"

namespace kernfit {

struct RerunOptions {
  Words verify;  // Exits 0 if a run was right. "{output}" stands for a file with what the program printed.
  Words link_flags;  // What the program needs besides the sources.
};

// Measures by linking each variant into a program, and running that in place of the user's.
class RerunMeter : public Meter {
 public:
  // `first_run` is how the user's own program ended, and `seconds` how long it took.
  RerunMeter(Station& station, const Workbench& bench, Words program, RerunOptions options, Ending first_run,
             double seconds);

  std::vector<Reading> measure(const std::vector<Entry>& entries, Care care) override;
  double seconds_for(const Subject& /*subject*/) const override { return seconds_ + 2; }

 private:
  struct Runs {
    Reading reading;
    std::unordered_map<Name, std::vector<double>> nanoseconds;  // Of each kernel, in each round.
  };

  fs::path program_of(const Variant& variant);
  void link(const Variant& variant);
  void run(const Variant& variant, Runs& runs);

  Station& station_;
  const Workbench& bench_;
  Words program_;
  RerunOptions options_;
  Ending first_run_;
  double seconds_;
  Toolkit toolkit_;
};

}  // namespace kernfit

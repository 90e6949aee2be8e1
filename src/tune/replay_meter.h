#pragma once

#include "gpu/station.h"
#include "tune/meter.h"

namespace kernfit {

// Measures by replaying saved launches in the worker.
class ReplayMeter : public Meter {
 public:
  ReplayMeter(Station& station, const Variant& baseline) : station_(station), baseline_(baseline) {}

  std::vector<Reading> measure(const std::vector<Entry>& entries, Care care) override;
  double seconds_for(const Subject& subject) const override;

 private:
  struct Cubin {
    std::string file;
    std::vector<Name> variables;
  };

  protocol::Contender contender(const Function& kernel, const protocol::Sample& sample);

  Station& station_;
  const Variant& baseline_;
  std::map<const std::string*, Cubin> cubins_;  // By image.
};

// What each of a sample's regions holds, by the types of the parameters that point into it.
std::vector<protocol::Element> elements_of(const protocol::Sample& sample);

}  // namespace kernfit

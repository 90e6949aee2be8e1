#include "tune/judge.h"

#include <cmath>
#include <set>

#include "search/impact.h"
#include "support/format.h"

namespace kernfit {

void Judge::admit(Candidate& candidate, const Variant& variant,
                  std::span<const Function* const> kernels) const {
  candidate.variant = &variant;
  if (!variant.built()) return candidate.drop(VariantFate::not_built, first_error(variant.problem));
  const Harm harm = safety_.harm_of(variant, kernels);
  if (!harm.refusal.empty()) return candidate.drop(VariantFate::cannot_launch, harm.refusal);
  candidate.conditions.max_block = harm.max_block;
  candidate.needs_promise = harm.needs_promise;
  for (const Subject& subject : workload_.subjects) {
    if (std::ranges::count(kernels, subject.kernel) == 0 ||
        key_of({&subject, &variant}).second == code_identity(*subject.kernel))
      continue;
    if (!subject.measurable()) {
      return candidate.drop(VariantFate::cannot_launch, formatted("it changes {}, which cannot be checked",
                                                                  subject.kernel->name.brief()));
    }
    candidate.changed.push_back(&subject);
  }
  if (candidate.changed.empty()) candidate.drop(VariantFate::duplicate, "the machine code does not change");
}

void Judge::keep(const std::vector<Entry>& entries, std::vector<Reading> readings) {
  for (size_t i = 0; i < readings.size(); ++i) {
    Reading& kept = readings_[key_of(entries[i])];
    // Code that has once differed is not cleared by a run in which it does not.
    readings[i].difference.add(kept.difference);
    if (kept.fate == VariantFate::timed) kept = std::move(readings[i]);
  }
}

void Judge::measure(std::span<Candidate* const> candidates, Care care,
                    const std::function<void()>& meanwhile) {
  std::vector<Entry> to_replay;
  std::vector<Entry> to_rerun;
  std::set<Key> entered;
  for (const Candidate* candidate : candidates) {
    if (candidate->fate != VariantFate::timed) continue;
    for (const Subject* subject : candidate->changed) {
      const Entry entry{subject, candidate->variant};
      const Key key = key_of(entry);
      if ((care == Care::thorough || !readings_.contains(key)) && entered.insert(key).second)
        (subject->by_reruns ? to_rerun : to_replay).push_back(entry);
    }
  }
  keep(to_replay, replays_.measure_during(meanwhile, to_replay, care));
  if (!to_rerun.empty()) keep(to_rerun, reruns_->measure(to_rerun, care));
  for (Candidate* candidate : candidates) {
    if (candidate->fate == VariantFate::timed) score(*candidate);
  }
}

void Judge::score(Candidate& candidate) const {
  candidate.saving = 0;
  for (const Subject* subject : candidate.changed) {
    const Reading& reading = readings_.at(key_of({subject, candidate.variant}));
    if (reading.fate != VariantFate::timed) return candidate.drop(reading.fate, reading.why);
    const double difference = std::max(subject->own_difference, size_of(reading.difference));
    if (difference > std::max(tolerance_, rounding_limit)) {
      return candidate.drop(VariantFate::differs, formatted("the output of {} differs by more than rounding",
                                                            subject->kernel->name.brief()));
    }
    candidate.conditions.difference = std::max(candidate.conditions.difference, difference);
    candidate.guessed_types |= reading.difference.guessed;
    candidate.saving += subject->share * (1 - 1 / speedup_of(reading.ratios).value);
  }
}

double Judge::seconds_for(const Candidate& candidate) const {
  double seconds = 0;
  for (const Subject* subject : candidate.changed) seconds += meter_of(*subject).seconds_for(*subject);
  return seconds;
}

Ratios Judge::ratios(const Candidate& candidate, const Subjects& subjects) const {
  std::vector<WeightedRatios> parts;
  for (const Subject* subject : subjects) {
    WeightedRatios& part = parts.emplace_back(WeightedRatios{subject->share});
    if (std::ranges::count(candidate.changed, subject) != 0)
      part.ratios = readings_.at(key_of({subject, candidate.variant})).ratios;
  }
  return weighted_mean(parts);
}

Speedup Judge::program_speedup(const Candidate& candidate) const {
  double share = 0;
  for (const Subject* subject : candidate.changed) share += subject->share;
  return speedup_of(weighted_mean({{share, ratios(candidate, candidate.changed)}, {1 - share}}));
}

bool Judge::gains(const Candidate& candidate) const {
  return candidate.fate == VariantFate::timed && program_speedup(candidate).low > 1 &&
         std::ranges::any_of(candidate.changed, [&](const Subject* subject) {
           return speedup_of(ratios(candidate, {subject})).is_gain();
         });
}

}  // namespace kernfit

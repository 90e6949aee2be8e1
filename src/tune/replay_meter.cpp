#include "tune/replay_meter.h"

#include <cstring>
#include <set>

#include "probe/cubin_symbols.h"
#include "search/tokens.h"
#include "support/text.h"

namespace kernfit {
namespace {

using protocol::Element;
using protocol::Fate;

Element element_of(std::string_view type) {
  if (!type.ends_with('*')) return Element::unknown;
  const std::string plain = replaced(replaced(type.substr(0, type.size() - 1), "const", ""), "volatile", "");
  type = trimmed(plain);
  if (type.size() > 1 && is_digit(type.back()) && !is_digit(type[type.size() - 2])) type.remove_suffix(1);
  if (is_one_of(type, " float ") || type.ends_with("complex<float>")) return Element::f32;
  if (is_one_of(type, " double ") || type.ends_with("complex<double>")) return Element::f64;
  if (type == "__half") return Element::f16;
  if (type.starts_with("__nv_bfloat16")) return Element::bf16;
  consume(type, "unsigned ");
  return type == "long long" || is_one_of(type, " bool char short int long uchar ushort uint ulong ")
             ? Element::integer
             : Element::unknown;
}

// The same variable as another build names it. Empty unless exactly one fits.
std::string_view counterpart(const std::vector<Name>& variables, Name name) {
  if (std::ranges::count(variables, name) != 0) return name.mangled();
  for (const auto spelling : {&Name::portable, &Name::stable}) {
    if (std::ranges::count(variables, (name.*spelling)(), spelling) == 1)
      return std::ranges::find(variables, (name.*spelling)(), spelling)->mangled();
  }
  return "";
}

protocol::Trial trial_of(const protocol::Sample& sample, Care care) {
  protocol::Trial trial{sample, elements_of(sample)};
  trial.thorough = care != Care::first_look;
  if (care == Care::outputs_only) return trial;
  // Six rounds are the fewest that can prove a gain.
  trial.least_rounds = trial.thorough ? 6 : 1;
  trial.most_rounds = trial.thorough ? 41 : 9;
  trial.seconds = 0.25;
  return trial;
}

void add(Reading& reading, const protocol::Result& result, size_t place) {
  if (reading.fate != VariantFate::timed) return;
  if (!result.error.empty()) {
    reading = {VariantFate::cannot_launch, result.error};
    return;
  }
  const protocol::Performance& performance = result.performances.at(place);
  reading.difference.add(performance.difference);
  reading.varies |= performance.varies;
  if (performance.fate == Fate::refused) reading = {VariantFate::cannot_launch, performance.error};
  if (performance.fate == Fate::faulted) reading = {VariantFate::faults, performance.error};
  if (performance.fate == Fate::hung)
    reading = {VariantFate::hangs, "it ran 20 times as long, and was stopped"};
}

}  // namespace

std::vector<Element> elements_of(const protocol::Sample& sample) {
  std::vector<std::set<Element>> claims(sample.regions.size());
  const Tokens tokens(Name(sample.call.kernel).demangled());
  const Token& last = tokens[tokens.size() - 1];
  const std::vector<TokenRange> types =
      last.text == ")" ? tokens.list(last.partner, true) : std::vector<TokenRange>();
  for (size_t i = 0; i < types.size() && types.size() == sample.parameter_offsets.size(); ++i) {
    uint64_t pointer = 0;
    if (sample.parameter_offsets[i] + sizeof pointer > sample.parameters.size()) continue;
    std::memcpy(&pointer, sample.parameters.data() + sample.parameter_offsets[i], sizeof pointer);
    for (size_t region = 0; region < claims.size(); ++region) {
      if (sample.regions[region].holds(pointer)) claims[region].insert(element_of(tokens.spelling(types[i])));
    }
  }
  std::vector<Element> elements;
  elements.reserve(claims.size());
  for (const std::set<Element>& claim : claims)
    elements.push_back(claim.size() == 1 ? *claim.begin() : Element::unknown);
  return elements;
}

protocol::Contender ReplayMeter::contender(const Function& kernel, const protocol::Sample& sample) {
  const std::string& image = *kernel.module->image;
  Cubin& cubin = cubins_[&image];
  if (cubin.file.empty()) {
    for (const std::string& variable : probe::symbols_of(image).variables)
      cubin.variables.emplace_back(variable);
    cubin.file = station_.add_cubin(image);
  }
  protocol::Contender contender{cubin.file, std::string(kernel.name.mangled())};
  for (const protocol::Region& region : sample.regions)
    contender.variables.emplace_back(
        region.variable.empty() ? "" : counterpart(cubin.variables, Name(region.variable)));
  return contender;
}

std::vector<Reading> ReplayMeter::measure(const std::vector<Entry>& entries, Care care) {
  std::map<const Subject*, std::vector<size_t>> by_subject;
  for (size_t i = 0; i < entries.size(); ++i) by_subject[entries[i].subject].push_back(i);
  std::vector<protocol::Trial> trials;
  std::vector<std::pair<const std::vector<size_t>*, double>> fields;  // Each trial's entries, and its weight.
  for (const auto& [subject, indexes] : by_subject) {
    for (const auto& [sample, weight, leading] : subject->samples) {
      if (care == Care::first_look && !leading) continue;
      protocol::Trial& trial = trials.emplace_back(trial_of(sample, care));
      trial.contenders.push_back(contender(*subject->kernel, sample));
      for (const size_t i : indexes) {
        if (entries[i].variant != &baseline_)
          trial.contenders.push_back(contender(entries[i].kernel(), sample));
      }
      fields.emplace_back(&indexes, weight);
    }
  }
  const std::vector<protocol::Result> results = station_.replay(trials);

  std::vector<Reading> readings(entries.size());
  std::vector<std::vector<WeightedRatios>> timings(entries.size());
  for (size_t trial = 0; trial < results.size(); ++trial) {
    const std::vector<protocol::Performance>& performances = results[trial].performances;
    size_t last_place = 0;
    for (const size_t i : *fields[trial].first) {
      const size_t place = entries[i].variant == &baseline_ ? 0 : ++last_place;
      add(readings[i], results[trial], place);
      if (readings[i].fate != VariantFate::timed || performances[place].nanoseconds.empty()) continue;
      timings[i].push_back(
          {fields[trial].second, quotient(performances[place].nanoseconds, performances[0].nanoseconds)});
    }
  }
  for (size_t i = 0; i < readings.size(); ++i) readings[i].ratios = weighted_mean(timings[i]);
  return readings;
}

double ReplayMeter::seconds_for(const Subject& subject) const {
  return 3e-9 * static_cast<double>(subject.samples.front().sample.nanoseconds);
}

}  // namespace kernfit

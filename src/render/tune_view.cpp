#include "render/tune_view.h"

#include <cmath>
#include <map>

#include "render/profile_view.h"
#include "render/recipe_view.h"
#include "render/report_view.h"
#include "support/format.h"

namespace kernfit {
namespace {

struct Resource {
  const char* title;
  const char* key;
  int64_t (*of)(const KernelResources&);
};
constexpr std::array<Resource, 4> resources_shown{{
    {"regs", "registers", [](const KernelResources& each) { return each.registers; }},
    {"stack", "stack", [](const KernelResources& each) { return each.stack; }},
    {"spills", "spill_bytes", [](const KernelResources& each) { return each.spill_bytes; }},
    {"blocks/SM", "blocks_per_sm", [](const KernelResources& each) { return int64_t{each.blocks_per_sm}; }},
}};

Table with_resource_columns(Table table, Column last) {
  for (const Resource& resource : resources_shown) table.columns.push_back({resource.title});
  table.columns.push_back(std::move(last));
  return table;
}

Tone tone_of(const Speedup& speedup) {
  return speedup.is_gain() ? Tone::good : speedup.high < 1 ? Tone::warning : Tone::faint;
}

Heading headline(const Tuning& tuning) {
  if (tuning.result) {
    return {formatted("The program's kernels run {} as fast on {}", speedup_text(tuning.result->speedup),
                      tuning.gpu),
            Tone::good};
  }
  if (std::ranges::all_of(tuning.kernels,
                          [](const TunedKernel& kernel) { return kernel.variants.empty(); })) {
    return {tuning.kernels.empty()
                ? "Nothing was tuned: no kernel of these sources takes 1% of the time on the GPU"
                : "Nothing was tuned",
            Tone::warning};
  }
  return {formatted("Keep what you have: no variant that is allowed is faster beyond the noise on {}",
                    tuning.gpu)};
}

Table kernel_table(const Tuning& tuning) {
  Table table =
      with_resource_columns({{{"kernel", Column::name}, {"share"}, {"each"}, {"speed-up"}}}, {"variants"});
  for (const TunedKernel& kernel : tuning.kernels) {
    std::vector<Cell>& cells = table.rows.emplace_back(std::vector<Cell>{
        {kernel.name.brief() + (kernel.instances > 1 ? formatted(" and {} more", kernel.instances - 1) : "")},
        {formatted("{:.0f}%", 100 * kernel.share)},
        {duration_text(kernel.nanoseconds)},
        {kernel.speedup.rounds != 0 ? speedup_text(kernel.speedup)
         : kernel.declined.empty()  ? "unchanged"
                                    : "declined",
         tone_of(kernel.speedup)}});
    for (const Resource& resource : resources_shown) {
      const int64_t before = resource.of(kernel.before);
      const int64_t after = resource.of(kernel.after);
      cells.push_back({grouped(before) + (after == before ? "" : " -> " + grouped(after))});
    }
    cells.push_back({grouped(static_cast<int64_t>(kernel.variants.size()))});
  }
  return table;
}

void add_result(Document& document, const Recommendation& result) {
  Table table{{{"edit", Column::text}, {"contributes"}}};
  for (const auto& [edit, speedup] : result.contributions)
    table.rows.push_back({{edit}, {speedup ? speedup_text(*speedup) : "needed by the others"}});
  document.emplace_back(std::move(table));
  const auto [difference, max_block] = result.conditions;
  const Fact output{"output",
                    {difference == 0 ? "the same in each launch that was checked"
                                     : formatted("differs by up to {:.1e}, within --tolerance", difference)}};
  const Fact blocks{
      "blocks",
      {max_block == 0 ? "each size that launches today still does"
                      : formatted("limited as --max-block allows, to {} threads at the least", max_block)}};
  add_recipe(document, {output, blocks}, result.recipe);
}

Fact offer_fact(const Recommendation& offer) {
  Fact fact{"faster",
            {formatted("{} with {}", speedup_text(offer.speedup), options_text(offer.conditions)),
             listed(offer.recipe.edits)}};
  if (offer.conditions.difference != 0)
    fact.lines.push_back(
        formatted("its output differs in rounding, by up to {:.1e}", offer.conditions.difference));
  if (offer.conditions.max_block != 0)
    fact.lines.emplace_back("blocks larger than those of this run may no longer launch");
  return fact;
}

Fact effort_fact(const Tuning& tuning) {
  std::map<VariantFate, int64_t> counts;
  int64_t total = 0;
  for (const TunedKernel& kernel : tuning.kernels) {
    for (const TriedVariant& tried : kernel.variants) ++counts[tried.fate];
    total += static_cast<int64_t>(kernel.variants.size());
  }
  constexpr std::array words{
      "timed", "changed nothing", "did not build", "could not launch", "gave other output", "faulted",
      "hung"};
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [fate, count] : counts)
    parts.push_back(formatted("{} {}", grouped(count), words[static_cast<size_t>(fate)]));
  Fact fact{"tried",
            {formatted("{} in {:.0f} s{}{}", counted(total, "variant"), tuning.seconds,
                       parts.empty() ? "" : ": ", joined(parts, ", "))},
            Tone::faint};
  if (!tuning.stopped_by.empty())
    fact.lines.emplace_back(tuning.stopped_by == "time" ? "the time ran out; --time gives more"
                                                        : "the search was interrupted");
  return fact;
}

void speedup_fields(const std::optional<Speedup>& speedup, Record& record) {
  record.real("speedup", speedup ? std::optional(speedup->value) : std::nullopt);
  record.real("speedup_low", speedup ? std::optional(speedup->low) : std::nullopt);
  record.real("speedup_high", speedup ? std::optional(speedup->high) : std::nullopt);
  record.number("rounds", speedup.value_or(Speedup()).rounds);
}

void condition_fields(const Conditions& conditions, Record& record) {
  record.real("difference", conditions.difference);
  record.number("max_block", conditions.max_block == 0 ? std::nullopt : std::optional(conditions.max_block));
}

void resource_fields(const std::optional<KernelResources>& resources, Record& record) {
  for (const Resource& resource : resources_shown)
    record.number(resource.key, resources ? std::optional(resource.of(*resources)) : std::nullopt);
}

void variant_fields(const TriedVariant& tried, Record& record) {
  const bool timed = tried.fate == VariantFate::timed;
  record.texts("edits", {tried.edits.begin(), tried.edits.end()});
  record.text("fate", to_text(tried.fate));
  record.text("why", tried.why);
  speedup_fields(timed ? std::optional(tried.speedup) : std::nullopt, record);
  record.real("nanoseconds", timed ? std::optional(tried.nanoseconds) : std::nullopt);
  resource_fields(tried.resources, record);
  condition_fields(tried.conditions, record);
  record.flag("allowed", tried.allowed);
  record.flag("chosen", tried.chosen);
}

void kernel_fields(const TunedKernel& kernel, Record& record) {
  record.text("name", kernel.name.mangled());
  record.text("demangled", kernel.name.demangled());
  record.number("instances", kernel.instances);
  record.number("launches", kernel.launches);
  record.real("nanoseconds", kernel.nanoseconds);
  record.real("share", kernel.share);
  record.number("samples", kernel.samples);
  record.flag("by_reruns", kernel.by_reruns);
  record.text("declined", kernel.declined);
  speedup_fields(kernel.speedup, record);
  record.record("before", [&](Record& fields) { resource_fields(kernel.before, fields); });
  record.record("after", [&](Record& fields) { resource_fields(kernel.after, fields); });
  record.each("variants", kernel.variants, variant_fields);
}

void recommendation_fields(const Recommendation& recommendation, Record& record) {
  speedup_fields(recommendation.speedup, record);
  condition_fields(recommendation.conditions, record);
  recipe_fields(recommendation.recipe, record);
  record.each("contributions", recommendation.contributions, [](const Contribution& each, Record& fields) {
    fields.text("edit", each.edit);
    speedup_fields(each.speedup, fields);
  });
}

}  // namespace

std::string speedup_text(const Speedup& speedup) {
  const int digits = std::abs(speedup.value - 1) < 0.1 ? 3 : 2;
  return formatted("{1:.{0}f}x ({2:.{0}f} to {3:.{0}f})", digits, speedup.value, speedup.low, speedup.high);
}

std::string options_text(const Conditions& conditions) {
  std::vector<std::string> options;
  if (conditions.max_block != 0) options.emplace_back("--max-block seen");
  // Another run's difference is a little larger or smaller.
  if (conditions.difference != 0)
    options.push_back(formatted("--tolerance 1e{}", std::ceil(std::log10(2 * conditions.difference))));
  return joined(options, " ");
}

Table variant_table(const TunedKernel& kernel, size_t most) {
  Table table =
      with_resource_columns({{{"variant of " + kernel.name.brief(), Column::name}, {"each"}, {"speed-up"}}},
                            {"remark", Column::prose});
  for (const TriedVariant& tried : std::span(kernel.variants).first(std::min(most, kernel.variants.size()))) {
    const bool timed = tried.fate == VariantFate::timed;
    std::vector<Cell>& cells = table.rows.emplace_back(
        std::vector<Cell>{{joined(tried.edits, "; ")},
                          {timed ? duration_text(tried.nanoseconds) : ""},
                          {timed ? speedup_text(tried.speedup) : "", tone_of(tried.speedup)}});
    for (const Resource& resource : resources_shown)
      cells.push_back({tried.resources ? grouped(resource.of(*tried.resources)) : ""});
    cells.push_back({tried.chosen              ? "chosen"
                     : timed && !tried.allowed ? "needs " + options_text(tried.conditions)
                                               : tried.why});
  }
  return table;
}

Document tune_document(const Tuning& tuning, size_t most_variants) {
  Document document{headline(tuning)};
  if (!tuning.kernels.empty()) document.emplace_back(kernel_table(tuning));
  if (tuning.result) add_result(document, *tuning.result);
  Facts facts;
  std::ranges::transform(tuning.offers, std::back_inserter(facts), offer_fact);
  for (const TunedKernel& kernel : tuning.kernels) {
    if (kernel.declined.empty()) continue;
    facts.push_back({"declined", {formatted("{}: {}", kernel.name.brief(), kernel.declined)}, Tone::warning});
  }
  if (facts.size() > tuning.offers.size())
    facts.back().lines.emplace_back(
        "With --verify, such a kernel is tuned by relinking and rerunning the program.");
  facts.push_back(effort_fact(tuning));
  document.emplace_back(std::move(facts));
  add_findings(document, tuning.findings);
  for (const TunedKernel& kernel : tuning.kernels) {
    if (most_variants != 0 && !kernel.variants.empty())
      document.emplace_back(variant_table(kernel, most_variants));
  }
  return document;
}

RecordList tune_records(const Tuning& tuning) {
  return {"kernels", tuning.kernels.size(),
          [&](size_t i, Record& record) { kernel_fields(tuning.kernels[i], record); },
          [&](Record& record) {
            record.text("gpu", tuning.gpu);
            if (tuning.result)
              record.record("result", [&](Record& fields) { recommendation_fields(*tuning.result, fields); });
            if (!tuning.result) record.text("result", "");
            record.each("offers", tuning.offers, recommendation_fields);
            record.real("seconds", tuning.seconds);
            record.text("stopped_by", tuning.stopped_by);
            record.each("findings", tuning.findings, finding_fields);
          }};
}

}  // namespace kernfit

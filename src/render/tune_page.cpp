#include "render/tune_page.h"

#include "render/kernel_page.h"
#include "render/profile_view.h"
#include "render/tune_view.h"
#include "support/format.h"

namespace kernfit {
namespace {

std::string_view role_of(const TriedVariant& tried) {
  if (tried.edits.empty()) return "unchanged";
  if (tried.chosen) return "chosen";
  return tried.allowed ? "other" : "barred";
}

void variant_fields(const TriedVariant* tried, Record& record) {
  const bool unchanged = tried->edits.empty();
  const Speedup& speedup = tried->speedup;
  record.text("edits", unchanged ? "unchanged" : printable(joined(tried->edits, "; ")));
  record.text("role", role_of(*tried));
  record.text("result", duration_text(tried->nanoseconds) + (unchanged ? "" : ", " + speedup_text(speedup)));
  record.number("registers", tried->resources.value_or(KernelResources()).registers);
  record.real("time", tried->nanoseconds);
  record.real("fastest", tried->nanoseconds * speedup.value / speedup.high);
  record.real("slowest", tried->nanoseconds * speedup.value / speedup.low);
}

void add_plots(Page& page, const TunedKernel& kernel, Parts& parts) {
  const TriedVariant unchanged{.resources = kernel.before, .nanoseconds = kernel.nanoseconds};
  std::vector<const TriedVariant*> timed{&unchanged};
  for (const TriedVariant& tried : kernel.variants) {
    if (tried.fate == VariantFate::timed) timed.push_back(&tried);
  }
  if (timed.size() == 1 || kernel.nanoseconds <= 0) return;
  std::ranges::stable_sort(timed, {}, &TriedVariant::nanoseconds);
  parts.push_back(
      page.custom("variants", [&](Record& record) { record.each("variants", timed, variant_fields); }));
}

}  // namespace

void tune_page(Page& page, const Tuning& tuning, size_t most_variants) {
  page.show(tune_document(tuning, 0));
  for (const TunedKernel& kernel : tuning.kernels) {
    if (kernel.variants.empty()) continue;
    Parts parts;
    add_plots(page, kernel, parts);
    parts.push_back(page.part(variant_table(kernel, most_variants)));
    page.show(page.card("Variants of " + kernel.name.brief(), parts));
    show_left_out(page, kernel.variants.size() - std::min(kernel.variants.size(), most_variants));
  }
}

}  // namespace kernfit

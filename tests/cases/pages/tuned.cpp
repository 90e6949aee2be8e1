// Prints the page of a made-up search, as a real one takes too long to repeat for the browser's test.
#include "render/tune_page.h"

using namespace kernfit;

namespace {

TriedVariant timed(const std::string& edit, int registers, double time) {
  return {.edits = {edit},
          .resources = KernelResources{.registers = registers},
          .speedup = {1 / time, 0.98 / time, 1.02 / time, 9},
          .nanoseconds = 1e6 * time,
          .allowed = true};
}

}  // namespace

int main() {
  TunedKernel kernel{.name = Name("heavy"),
                     .nanoseconds = 1e6,
                     .share = 1,
                     .variants = {timed("rounds", 48, 0.5),
                                  timed("<b>best</b>", 80, 0.8),
                                  timed("slow", 40, 9),
                                  {.edits = {"wrong"}, .fate = VariantFate::differs}},
                     .before = {.registers = 96}};
  kernel.variants[0].allowed = false;
  kernel.variants[1].chosen = true;
  Page page;
  tune_page(page, {.gpu = "H100", .kernels = {kernel}}, kernel.variants.size());
  page.write("tune", "app", write_standard_output);
}

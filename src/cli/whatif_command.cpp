#include "cli/variant_command.h"
#include "render/whatif_view.h"
#include "search/whatif.h"

namespace kernfit {
namespace {

struct EditOption {
  EditKind kind;
  const char* name;
  const char* value;
  const char* help;
};

constexpr auto edit_options = std::to_array<EditOption>({
    {EditKind::force_inline, "--inline", "F", "Put __forceinline__ on a device function"},
    {EditKind::forbid_inline, "--noinline", "F", "Put __noinline__ on a device function"},
    {EditKind::launch_bounds, "--launch-bounds", "K=THREADS[,BLOCKS]", "Set a kernel's __launch_bounds__"},
    {EditKind::kernel_cap, "--maxnreg", "K=N", "Set a kernel's __maxnreg__"},
    {EditKind::unit_cap, "--max-registers", "[FILE=]N", "Compile every unit, or one, with -maxrregcount"},
    {EditKind::device_function_cap, "--max-device-registers", "[FILE=]N",
     "Cap only device functions, in a build with -rdc"},
    {EditKind::shared_spilling, "--spill-to-shared", "K", "Let a kernel spill to shared memory"},
    {EditKind::grid_constant, "--grid-constant", "K[=PARAMETER]",
     "Make a kernel's structure parameters __grid_constant__"},
    {EditKind::static_table, "--static-const", "F[=TABLE]",
     "Make a function's constant local tables static const"},
    {EditKind::unroll, "--unroll", "F[:LINE]=N",
     "Unroll a function's loops N times, or `full`; 1 forbids it"},
});

class WhatIfCommand : public VariantCommand {
  void declare(Options& options) override {
    declare_shared(options);
    for (const EditOption& edit : edit_options) {
      options.value(edit.name, edit.value, edit.help, [this, kind = edit.kind](const std::string& text) {
        question_.requests.push_back(parse_request(kind, text));
      });
    }
    options.flag("--lto", "Build with -dlto", [&] { question_.requests.push_back({EditKind::lto}); });
    options.flag("--no-rdc", "Build without -rdc",
                 [&] { question_.requests.push_back({EditKind::whole_program}); });
    options.value("--sweep-registers", "N,N,...", "One variant for each cap, which reruns only ptxas",
                  [&](const std::string& caps) {
                    for (const std::string_view cap : split(caps, ','))
                      question_.register_caps.push_back(parse_registers(cap));
                  });
    options.examples(
        {"kernfit whatif flux.cu --gpu h100 --inline west_flux -o inline.patch",
         "kernfit whatif -p build --launch-bounds render=256,2 --noinline shade",
         "kernfit whatif -p build --kernel render"},
        "All edits make one variant. With --kernel and no edit, each of its device functions is tried both "
        "ways.\nExit codes: 0 done, 1 the variant does not build, 2 bad call or "
        "input");
  }

  int run() override {
    question_.scope = arguments.scope;
    question_.launch = launch();
    const bool one_variant = question_.question() == Question::one_variant;
    if (question_.question() == Question::inlining && arguments.scope.kernels.empty())
      fail("give an edit, such as --inline FUNCTION, or --kernel to try each of a kernel's device functions");
    if (!patch_path().empty() && !one_variant)
      fail("a patch takes one variant: name its edits, such as --inline FUNCTION");
    Workbench& bench = open_workbench(!one_variant);
    const Selection selection = select(bench.baseline().program, arguments.scope);
    if (selection.rows.empty())
      fail("the build has no machine code for {}; --add-arch builds it",
           arguments.scope.gpus.front()->title());
    const WhatIf answer = what_if(bench, question_);
    print_result(arguments,
                 arguments.format == Format::csv ? whatif_flat_records(answer) : whatif_records(answer),
                 [&] { return whatif_document(answer, arguments.most_rows); });
    const Trial& last = answer.trials.back();
    const bool saved = save_patch(last.recipe);
    if (one_variant && (last.state != VariantState::built || !last.objection.empty()))
      return exit_failure_found;
    return saved ? exit_done : exit_error;
  }

  WhatIfOptions question_;
};

}  // namespace

std::unique_ptr<Command> whatif_command() { return std::make_unique<WhatIfCommand>(); }

}  // namespace kernfit

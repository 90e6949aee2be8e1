#include "analyze/verdict.h"

#include <algorithm>

#include "analyze/call_graph.h"
#include "analyze/limits.h"
#include "analyze/occupancy.h"
#include "analyze/report_findings.h"
#include "support/format.h"

namespace kernfit {
namespace {

// Says why an input that shows no failure still does not show a success.
std::optional<Limit> doubt_about(const Function& kernel) {
  Limit limit{.name = "input", .outcome = Outcome::unknown};
  if (kernel.finality == Finality::not_final) {
    limit.lines = {"the figures are not final: " + kernel.doubt};
    limit.next_step =
        kernel.module->origin == Origin::assembled_ptx
            ? "Build machine code for this GPU, or see what its driver makes with `kernfit run`."
            : "Check the linked program, or all the objects of its device link together.";
  } else if (kernel.finality == Finality::unknown) {
    limit.lines = {
        "if it is built with -rdc, a callee can raise its registers at the device link, after these were "
        "printed",
        "a log does not show __launch_bounds__, which can also refuse this block"};
    limit.next_step =
        "To settle it, check the linked program or library itself. Linking with -Xnvlink -v prints the final "
        "counts.";
  } else if (!kernel.bounds.known) {
    limit.lines = {"a log does not show __launch_bounds__, which can still refuse this block"};
    limit.next_step = "To settle it, check the program or library itself.";
  } else {
    return std::nullopt;
  }
  // Without a register count, the reason for that is what the reader needs first.
  if (kernel.finality != Finality::not_final && !kernel.doubt.empty())
    limit.lines.insert(kernel.registers.known() ? limit.lines.end() : limit.lines.begin(), kernel.doubt);
  return limit;
}

// The first of the worst limits decides.
void conclude(Verdict& verdict) {
  const auto worst = std::ranges::min_element(verdict.limits, {}, &Limit::outcome);
  if (worst == verdict.limits.end() || worst->outcome == Outcome::ok) return;
  verdict.outcome = worst->outcome;
  if (verdict.outcome == Outcome::unknown) {
    verdict.headline = worst->lines.front();
    return;
  }
  verdict.error = worst->error;
  verdict.headline = worst->error->text;
  if (worst->error->code != 0) append(verdict.headline, " ({})", worst->error->code);
  verdict.blocks_per_sm = 0;
}

// Leads the advice with the block that works, where the block is what fails.
void name_largest_block(Verdict& verdict) {
  const auto blames_block = [](const Limit& limit) {
    return limit.outcome == Outcome::fails &&
           (limit.name == "registers" || limit.name == "bounds" || limit.name == "block");
  };
  const auto limit = std::ranges::find_if(verdict.limits, blames_block);
  const Function& kernel = *verdict.row.function;
  const int largest = verdict.row.largest_block().value_or(
      verdict.launch.block.count() > max_block_threads ? max_block_threads : 0);
  if (limit == verdict.limits.end() || kernel.bounds.required_block || largest == 0 ||
      verdict.launch.block.count() <= largest)
    return;
  const bool certain = kernel.finality == Finality::final && kernel.bounds.known &&
                       std::ranges::all_of(verdict.limits, [&](const Limit& other) {
                         return other.outcome == Outcome::ok || blames_block(other);
                       });
  limit->next_step = (certain ? formatted("Blocks of up to {} threads launch.", largest)
                              : formatted("No block of more than {} threads can launch.", largest)) +
                     (limit->next_step.empty() ? "" : " " + limit->next_step);
}

}  // namespace

Verdict judge(const Row& row, const Launch& launch) {
  const Function& kernel = *row.function;
  Verdict verdict{.row = row, .launch = launch};
  verdict.row.occupancy.reset();
  for (const Function* step : register_path(kernel)) verdict.register_path.push_back(step->name);
  if (row.gpu == nullptr) {
    const Arch arch = kernel.module->arch;
    add_limit(verdict, {"gpu",
                        Outcome::unknown,
                        nullptr,
                        {arch.known() ? formatted("the limits of {} are not known", arch.name())
                                      : "the input names no architecture"},
                        arch.known() ? "" : "Name the GPU with --gpu."});
    return verdict;
  }
  const Attempt attempt{kernel, *row.gpu, launch};
  if (kernel.registers.known()) {
    verdict.row.occupancy =
        occupancy_at(attempt.limits(), usage_of(kernel, launch.dynamic_shared), attempt.threads());
    const Occupancy& occupancy = *verdict.row.occupancy;
    verdict.blocks_per_sm = occupancy.blocks_per_sm;
    verdict.headline = formatted("{} on each SM, {}% occupancy", counted(occupancy.blocks_per_sm, "block"),
                                 occupancy.percent());
    if (occupancy.limiter != Limiter::none)
      append(verdict.headline, ", limited by {}", to_text(occupancy.limiter));
    if (kernel.unbounded != Unbounded::no)
      append(verdict.headline, "; its stack may overflow ({})", to_text(kernel.unbounded));
  }

  // In the order in which an H100's driver tests them. An opt-in that is too large fails before the launch.
  std::vector<Limit>& limits = verdict.limits;
  const std::optional<Limit> doubt = doubt_about(kernel);
  if (doubt) limits.push_back(*doubt);
  judge_link(kernel, limits);
  if (launch.opt_in) judge_shared(attempt, limits);
  for (const auto judge_limit : {judge_block, judge_grid, judge_cluster, judge_cooperative})
    judge_limit(attempt, limits);
  if (!launch.opt_in) judge_shared(attempt, limits);
  for (const auto judge_limit : {judge_stack, judge_registers, judge_reservation})
    judge_limit(attempt, limits);
  conclude(verdict);
  name_largest_block(verdict);
  if (doubt && verdict.outcome == Outcome::fails) limits.erase(limits.begin());
  std::ranges::stable_sort(limits, {}, [](const Limit& limit) {
    return std::pair(limit.outcome, limit.outcome == Outcome::ok && limit.name != "registers");
  });
  return verdict;
}

Verdict judge(const MissingCode& code, const Launch& launch) {
  Verdict verdict{.row = {.function = code.kernel, .gpu = code.gpu},
                  .launch = launch,
                  .register_path = {code.kernel->name}};
  const Module& module = *code.kernel->module;
  const std::string built = arch_list(code.built_for);
  const Arch target = code.gpu->arch();
  Limit limit{.name = "code", .outcome = Outcome::unknown, .error = &no_binary};
  limit.next_step = formatted("Build it with -gencode arch=compute_{},code={}.", target.sm, target.name());
  if (module.jit_launch) {
    const int64_t most = code.gpu->limits->shared_per_block();
    limit.lines = {formatted("it was compiled for {}, and is compiled again for each GPU", built),
                   formatted("as a hint, it takes {} bytes of shared memory there, and this GPU allows {}{}",
                             grouped(launch.dynamic_shared), grouped(most),
                             launch.dynamic_shared > most ? ": it is likely to fail" : "")};
    limit.next_step =
        launch.dynamic_shared > most ? "Smaller tiles or fewer stages take less shared memory." : "";
  } else if (module.saved_for.known()) {
    limit.lines = {"the saved report was narrowed, and leaves out the code for this GPU"};
    limit.next_step = "Save it without --gpu, --only and --min-registers.";
  } else if (code.fallback != nullptr) {
    limit.lines = {
        formatted("its machine code is for {}; for this GPU there is only {}, whose figures are not known",
                  built, code.fallback->kind == CodeKind::ptx ? "PTX" : "LTO-IR")};
  } else if (module.origin != Origin::machine_code) {
    limit.lines = {
        formatted("the input shows it for {} only, and not whether the program has PTX for this GPU", built)};
  } else {
    limit.outcome = Outcome::fails;
    limit.lines = {formatted("it is built for {}, with no PTX that this GPU can compile", built)};
  }
  add_limit(verdict, std::move(limit));
  return verdict;
}

void add_limit(Verdict& verdict, Limit limit) {
  const bool decides = limit.outcome < verdict.outcome;
  verdict.limits.insert(decides ? verdict.limits.begin() : verdict.limits.end(), std::move(limit));
  if (decides) conclude(verdict);
}

}  // namespace kernfit

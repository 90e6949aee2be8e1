// Limits on what a kernel takes: registers, shared memory and stack.
#include <algorithm>

#include "analyze/call_graph.h"
#include "analyze/limits.h"
#include "analyze/link.h"
#include "analyze/occupancy.h"
#include "support/bytes.h"
#include "support/text.h"

namespace kernfit {
namespace {

// What a context and a display may take before the program has allocated anything.
constexpr int64_t driver_memory = int64_t{1536} << 20;

Outcome outcome_of(Figure figure, bool fits) {
  if (!fits) return figure.proven() ? Outcome::fails : Outcome::unknown;
  return figure.known() ? Outcome::ok : Outcome::unknown;
}

std::string figure_text(Figure figure) {
  if (figure.certainty == Certainty::estimate) return "about " + grouped(figure.value);
  return (figure.is_exact() ? "" : "at least ") + grouped(figure.value);
}

void blame_callee(const Function& kernel, Limit& limit) {
  const bool raised =
      kernel.compiled_registers.known() && kernel.compiled_registers.value < kernel.registers.value;
  if (kernel.register_source != nullptr) {
    limit.lines.push_back(
        formatted("set by a callee{}: {} ({})",
                  kernel.module->linkage == Linkage::whole_program ? "" : " at the device link",
                  path_text(register_path(kernel)), kernel.registers.value));
  } else if (raised) {
    limit.lines.emplace_back("set by a callee at the device link; check the linked binary to learn which");
  }
  if (raised)
    limit.lines.push_back(
        formatted("ptxas printed {} for this kernel, before the link", kernel.compiled_registers.value));
}

Outcome reservation_outcome(const Gpu& card, Figure stack) {
  const int64_t needed = stack_reservation(card, stack.value);
  const int64_t memory = card.memory_mib << 20;
  if (needed > memory) return outcome_of(stack, false);
  return needed > memory - driver_memory && stack.value > default_stack_limit ? Outcome::unknown
                                                                              : Outcome::ok;
}

}  // namespace

void judge_link(const Function& kernel, std::vector<Limit>& limits) {
  if (overflows_static_shared(kernel)) {
    limits.push_back(
        {"link",
         Outcome::fails,
         &link_fails,
         {formatted("with its callees it has {} bytes of static shared memory, where {} is the most",
                    figure_text(kernel.static_shared), grouped(default_shared_limit))},
         "Only dynamic shared memory (extern __shared__) can go beyond that."});
  }
  if (!kernel.breaks_register_cap()) return;
  const int cap = kernel.bounds.register_cap.value_or(0);
  limits.push_back({"link",
                    Outcome::fails,
                    &link_fails,
                    {formatted("it is capped at {} registers, but {} needs {}", cap,
                               path_text(register_path(kernel)), kernel.registers.value)},
                    formatted("Compile the callee's unit with -Xptxas --device-function-maxrregcount={}, or "
                              "loosen the kernel's cap. `kernfit fix` compiles both from your sources.",
                              cap)});
}

void judge_registers(const Attempt& attempt, std::vector<Limit>& limits) {
  const Function& kernel = attempt.kernel;
  if (!kernel.registers.known()) {
    limits.push_back({"registers", Outcome::unknown, nullptr, {"not known"}, ""});
    return;
  }
  const int threads = std::min(attempt.threads(), max_block_threads);
  const int64_t allocated = round_up(kernel.registers.value, register_step);
  const int64_t needed = block_registers(kernel.registers.value, threads);
  const bool fits = needed <= attempt.limits().registers_per_block;
  std::string line = figure_text(kernel.registers) + " a thread";
  if (allocated != kernel.registers.value) append(line, ", allocated as {}", allocated);
  append(line, ": {} threads", threads);
  if (!fits && needed != allocated * threads) append(line, ", counted as {},", needed / allocated);
  append(line, " need {}{} {}{}", grouped(needed), fits ? " of" : ", a block may have",
         grouped(attempt.limits().registers_per_block), fits ? ": fits" : "");

  Limit limit{"registers", outcome_of(kernel.registers, fits), &out_of_resources, {std::move(line)}, ""};
  blame_callee(kernel, limit);
  if (limit.outcome == Outcome::fails && threads <= kernel.bounds.max_threads.value_or(threads)) {
    limit.next_step = formatted(
        "For {}, {} must fit in {} registers: `kernfit fix` compiles the ways to get there and shows what "
        "each costs.",
        threads, limit.lines.size() > 1 ? "every function on that path" : "the kernel",
        max_registers_for(attempt.limits(), threads));
  }
  limits.push_back(std::move(limit));
}

void judge_shared(const Attempt& attempt, std::vector<Limit>& limits) {
  const Figure own = attempt.kernel.static_shared;
  const int64_t dynamic = attempt.launch.dynamic_shared;
  const int64_t most = attempt.limits().shared_per_block();
  // Only an architecture-specific target may be built with more static shared memory than the default limit.
  const bool large_static = attempt.kernel.module->arch.suffix != 0 && own.value > default_shared_limit;
  const int64_t allowed = attempt.launch.opt_in || large_static ? most : default_shared_limit;
  const int64_t total = attempt.shared();
  if (total == 0 && own.known()) return;

  const bool fits = total <= allowed;
  std::string line = own.is_exact()
                         ? grouped(total)
                         : figure_text({total, own.known() ? own.certainty : Certainty::lower_bound});
  if (own.value != 0 && dynamic != 0)
    append(line, " ({} static + {} dynamic)", grouped(own.value), grouped(dynamic));
  line += fits ? " of " + grouped(allowed) + " bytes: fits"
               : " bytes, where a block may have " + grouped(allowed);
  Limit limit{"shared",
              dynamic > allowed ? Outcome::fails : outcome_of(own, fits),
              &invalid_value,
              {std::move(line)},
              ""};
  if (!own.known()) limit.lines.emplace_back("its static shared memory is not known");
  if (fits && large_static && dynamic != 0 && !attempt.launch.opt_in) {
    limit.outcome = Outcome::unknown;
    limit.lines = {
        "beside more than 48 KiB of static shared memory, the default limit on dynamic is not documented"};
    limit.next_step = "Set cudaFuncAttributeMaxDynamicSharedMemorySize, and check again with --opt-in.";
  }
  // A log can leave open whether its figure includes the system's share.
  const int64_t open_bytes =
      attempt.kernel.module->origin == Origin::log && !own.is_exact() ? linker_shared_reserve(90) : 0;
  if (fits && (!own.known() || total + open_bytes > allowed)) {
    limit.outcome = Outcome::unknown;
    limit.lines[0] = replaced(limit.lines[0], ": fits", ": may not fit");
  }
  if (!fits && total <= most && dynamic != 0) {
    limit.lines[0] += " without the opt-in";
    limit.next_step = formatted(
        "Before the launch, call cudaFuncSetAttribute({}, cudaFuncAttributeMaxDynamicSharedMemorySize, {}), "
        "and check again with --opt-in.",
        attempt.kernel.name.brief(), dynamic);
  } else if (!fits) {
    limit.next_step =
        formatted("Use {} fewer bytes of shared memory{}.", grouped(total - (dynamic != 0 ? most : allowed)),
                  dynamic != 0 && allowed < most ? ", and opt in to the GPU's full " + grouped(most) : "");
  }
  limits.push_back(std::move(limit));
}

void judge_stack(const Attempt& attempt, std::vector<Limit>& limits) {
  const Function& kernel = attempt.kernel;
  if (kernel.stack.value > max_stack) {
    limits.push_back({"stack",
                      outcome_of(kernel.stack, false),
                      &invalid_value,
                      {formatted("{} bytes a thread, where {} is the most", figure_text(kernel.stack),
                                 grouped(max_stack))},
                      "Move the large local arrays to global memory."});
  } else if (kernel.unbounded != Unbounded::no) {
    limits.push_back({"stack",
                      Outcome::ok,
                      nullptr,
                      {formatted("{} bytes a thread, with no known bound: {}", figure_text(kernel.stack),
                                 to_text(kernel.unbounded))},
                      ""});
  }
}

void judge_reservation(const Attempt& attempt, std::vector<Limit>& limits) {
  const Figure stack = attempt.kernel.stack;
  if (stack.value <= default_stack_limit || stack.value > max_stack) return;
  const Gpu& gpu = attempt.gpu;
  Limit limit{.name = "stack", .error = &out_of_memory};
  limit.lines = {formatted("{} bytes for each thread that the GPU can hold, however small the launch: {} {}",
                           figure_text(stack), binary_size(stack_reservation(gpu, stack.value)),
                           gpu.is_card() ? "of its " + binary_size(gpu.memory_mib << 20) : "for each SM")};
  if (gpu.is_card()) {
    limit.outcome = reservation_outcome(gpu, stack);
    if (limit.outcome == Outcome::ok) limit.lines[0] += ", which must be free";
    if (limit.outcome != Outcome::ok)
      limit.next_step = "Shrink the local arrays, or move them to global memory.";
  } else if (std::ranges::any_of(known_cards(), [&](const Gpu& card) {
               return card.limits->sm / 10 == gpu.limits->sm / 10 &&
                      reservation_outcome(card, stack) != Outcome::ok;
             })) {
    limit.outcome = Outcome::unknown;
    limit.next_step = "Whether that fits depends on the card's memory: name the card with --gpu.";
  }
  limits.push_back(std::move(limit));
}

}  // namespace kernfit

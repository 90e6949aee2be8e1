#include "search/fix_candidates.h"

#include "analyze/call_graph.h"
#include "analyze/occupancy.h"
#include "model/function_detail.h"
#include "search/candidates.h"
#include "search/impact.h"
#include "search/instances.h"
#include "support/error.h"

namespace kernfit {
namespace {

constexpr size_t most_rewrites = 16;

// Instances and architectures share a definition, so the strictest of their limits stands for all.
void add_strictest(Edits& edits, const Edit& edit) {
  const auto known = std::ranges::find_if(edits, [&](const Edit& other) { return other.rivals(edit); });
  const auto strictness = [](const Edit& one) {
    return one.kind == EditKind::kernel_cap ? std::tuple(1, -one.value, 0)
                                            : std::tuple(0, one.value, one.blocks);
  };
  if (known == edits.end()) {
    edits.push_back(edit);
  } else if (strictness(edit) > strictness(*known)) {
    *known = edit;
  }
}

// A cooperative launch can need several blocks on each SM.
bool fills_sm(const Goal& goal) {
  return goal.registers < max_registers_for(*goal.row.gpu->limits, goal.threads);
}

void lower(std::map<size_t, int>& limits, size_t unit, int registers) {
  int& limit = limits.try_emplace(unit, registers).first->second;
  limit = std::min(limit, registers);
}

Edits together(Edits edits, const Edits& more) {
  std::ranges::copy(more, std::back_inserter(edits));
  return edits;
}

void add_distinct(std::vector<Edits>& batch, const Edits& edits) {
  if (!edits.empty()) add_once(batch, edits);
}

}  // namespace

FixCandidates::FixCandidates(Workbench& bench, const std::vector<Goal>& goals,
                             std::vector<Rejection>& rejected)
    : bench_(bench) {
  for (const Goal& goal : goals) {
    const Function& kernel = *goal.row.function;
    try {
      const Definition& definition = bench.definition_of(kernel);
      defined_.emplace_back(&goal, &definition);
      if (goal.registers != 0) add_limit(goal, definition);
    } catch (const Error& error) {
      stop_if_interrupted();
      rejected.push_back({"edits to the source of " + kernel.name.brief(), first_error(error.what())});
    }
    if (goal.registers == 0) continue;
    const int limit = std::min(goal.registers, kernel.bounds.register_cap.value_or(max_thread_registers));
    for (const Function* function : reachable(kernel)) {
      // A linked kernel's count is that of its callees, which may all be in other units.
      const bool by_callee = function == &kernel && kernel.compiled_registers.known();
      if ((by_callee ? kernel.compiled_registers : function->registers).value <= limit) continue;
      for (const size_t unit : bench.units_of(*function)) {
        lower(all_units_, unit, limit);
        if (function != &kernel && bench.units()[unit].unit->relocatable) lower(callee_units_, unit, limit);
      }
    }
  }
  for (const Edit& limit : on_kernels_) on_instances_.push_back(for_failing_instances(limit));
}

// The survey has seen only some units, and the others can have further instances.
std::vector<Row> FixCandidates::instances_of(const Goal& goal, const Definition& kernel) const {
  const std::vector<Name> surveyed = bench_.survey().instances(kernel);
  const std::string family = without_template_arguments(goal.row.function->name.qualified());
  std::vector<Row> rows = kernel_rows(bench_.baseline(), {});
  std::erase_if(rows, [&](const Row& row) {
    const Name name = row.function->name;
    return std::ranges::count(surveyed, name.stable()) == 0 &&
           (name.qualified() == family || without_template_arguments(name.qualified()) != family);
  });
  return rows;
}

Edit FixCandidates::for_failing_instances(const Edit& limit) const {
  std::vector<Name> failing;
  const Goal* any = nullptr;
  for (const auto& [goal, kernel] : defined_) {
    if (!goal->launch || goal->registers == 0 || !kernel->same_place(*limit.function)) continue;
    if (fills_sm(*goal)) return limit;
    add_once(failing, goal->row.function->name.stable());
    any = goal;
  }
  if (any == nullptr) return limit;
  std::vector<Name> all;
  for (const Row& row : instances_of(*any, *limit.function)) add_once(all, row.function->name.stable());
  return for_instances({EditKind::launch_bounds, limit.function, any->threads}, failing, all).value_or(limit);
}

// Launch bounds are the usual way, but would refuse a larger block that works for another instance or GPU.
void FixCandidates::add_limit(const Goal& goal, const Definition& kernel) {
  const Function& function = *goal.row.function;
  if (!goal.launch) return;
  const bool loses_block = std::ranges::any_of(instances_of(goal, kernel), [&](const Row& row) {
    return !row.function->breaks_register_cap() && row.largest_block().value_or(0) > goal.threads;
  });
  const Edit edit = loses_block || fills_sm(goal) ? Edit{EditKind::kernel_cap, &kernel, goal.registers}
                                                  : Edit{EditKind::launch_bounds, &kernel, goal.threads};
  add_strictest(on_kernels_, edit);
  if (function.bounds.max_threads.value_or(goal.threads) < goal.threads) add_strictest(required_, edit);
}

Edits FixCandidates::caps(EditKind kind, const std::map<size_t, int>& registers_by_unit) const {
  Edits edits;
  for (const auto& [unit, registers] : registers_by_unit)
    edits.push_back(bench_.for_unit({.kind = kind, .value = registers}, unit));
  return edits;
}

// Inlined code shares the kernel's limit, and saves no registers for a call.
Edits FixCandidates::inlined_callees() const {
  Edits edits;
  for (const auto& [goal, kernel] : defined_) {
    if (goal->row.function->calls.empty()) continue;
    for (const Edit& edit : inlining_edits(bench_, *goal->row.function)) {
      if (edit.kind == EditKind::force_inline && edit.function->unit == kernel->unit)
        add_strictest(edits, edit);
    }
  }
  return edits;
}

std::vector<Edits> FixCandidates::limits() const {
  std::vector<Edits> batch;
  const auto add_both_ways = [&](const Edits& edits) {
    if (edits.empty()) return;
    add_distinct(batch, together(required_, edits));
    add_distinct(batch, together(on_instances_, edits));
  };
  add_distinct(batch, on_instances_);
  add_distinct(batch, on_kernels_);
  if (all_units_.empty()) return batch;
  add_both_ways(caps(EditKind::device_function_cap, callee_units_));
  try {
    if (const Edits inlined = inlined_callees(); !inlined.empty())
      add_distinct(batch, together(on_instances_, inlined));
  } catch (const Error&) {
    stop_if_interrupted();  // A callee's unit does not build with -G. The other ways remain.
  }
  if (all_units_.size() < bench_.units().size())
    add_distinct(batch, together(required_, caps(EditKind::unit_cap, all_units_)));
  if (!callee_units_.empty()) {
    for (const Edit& edit : link_edits(bench_)) add_both_ways({edit});
  }
  const int lowest = std::ranges::min_element(all_units_, {}, &std::pair<const size_t, int>::second)->second;
  add_distinct(batch, together(required_, {{.kind = EditKind::unit_cap, .value = lowest}}));
  return batch;
}

std::vector<Edits> FixCandidates::rewrites() const {
  std::vector<Edits> batch;
  Edits to_shared;
  std::array<Edits, 3> kinds;
  for (const auto& [goal, kernel] : defined_) {
    const Function& function = *goal->row.function;
    if (goal->registers == 0 && !goal->stack_fails) continue;
    if (!bench_.units()[kernel->unit].unit->relocatable && goal->launch && goal->launch->dynamic_shared == 0)
      add_strictest(to_shared, {EditKind::shared_spilling, kernel});
    try {
      kinds = {together(kinds[0], table_edits(bench_, function)),
               together(kinds[1], inlining_edits(bench_, function)),
               together(kinds[2], unroll_edits(bench_, function))};
    } catch (const Error&) {
      stop_if_interrupted();
    }
  }
  if (!to_shared.empty() && !on_kernels_.empty()) batch.push_back(together(on_instances_, to_shared));
  for (Edit& loop : kinds[2]) loop.value = 1;
  for (Edits& edits : kinds)
    std::erase_if(edits, [](const Edit& edit) { return edit.kind == EditKind::force_inline; });
  // In turns, so that no kind crowds the others out. Each list has the nearest callees first.
  for (size_t i = 0; i < most_rewrites; ++i) {
    for (const Edits& edits : kinds) {
      if (i < edits.size() && batch.size() < most_rewrites)
        add_distinct(batch, together(required_, {edits[i]}));
    }
  }
  return batch;
}

Edits FixCandidates::looser_bounds() const {
  Edits edits;
  for (const auto& [goal, kernel] : defined_) {
    const Function& function = *goal->row.function;
    if (!function.breaks_register_cap() || goal->row.gpu == nullptr) continue;
    const Edit edit{EditKind::launch_bounds, kernel,
                    max_threads_for(*goal->row.gpu->limits, function.registers.value)};
    const auto known = std::ranges::find_if(edits, [&](const Edit& other) { return other.rivals(edit); });
    if (known == edits.end()) {
      edits.push_back(edit);
    } else {
      known->value = std::min(known->value, edit.value);
    }
  }
  return edits;
}

}  // namespace kernfit

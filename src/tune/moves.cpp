#include "tune/moves.h"

#include "analyze/occupancy.h"
#include "search/candidates.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr int fewest_registers = 24;
// Below this part of what a kernel takes by itself, spills outweigh any occupancy.
constexpr double tightest_cap = 0.2;

void add_each(Moves& moves, const Edits& edits) {
  for (const Edit& edit : edits) moves.push_back({edit});
}

void add_together(Moves& moves, Edits edits, EditKind kind) {
  std::erase_if(edits, [&](const Edit& edit) { return edit.kind != kind; });
  if (edits.size() > 1) moves.push_back(std::move(edits));
}

void add_unrolled(Moves& moves, const Edits& loops, std::initializer_list<int> counts) {
  for (const int count : counts) {
    for (Edit loop : loops) {
      loop.value = count;
      moves.push_back({loop});
    }
  }
}

int blocks_at(const Capability& gpu, int registers, int threads, int64_t shared = 0) {
  return occupancy_at(gpu, {registers, shared}, threads).blocks_per_sm;
}

}  // namespace

std::vector<int> register_steps(const Capability& gpu, int threads, int64_t shared) {
  std::vector<int> steps;
  int blocks = 0;
  for (int registers = max_thread_registers + 1; registers >= fewest_registers; registers -= register_step) {
    const int now = blocks_at(gpu, registers, threads, shared);
    if (now > blocks) steps.push_back(std::min(registers, max_thread_registers));
    blocks = now;
  }
  return steps;
}

Moves limit_moves(const Target& target, const Function& kernel, const Gpu& gpu, const Safety& safety,
                  bool seen_blocks) {
  const Capability& limits = *gpu.limits;
  const int seen = safety.seen_block(target.kernel());
  int threads = seen;
  for (const Function* instance : target.instances)
    threads = std::max(threads, seen_blocks ? 0 : safety.kept_block(*instance));
  const bool can_spill_to_shared =
      kernel.module->linkage == Linkage::whole_program && target.launch().dynamic_shared == 0;
  Moves moves;
  const auto add = [&](const Edit& limit, int registers) {
    const bool squeezes = registers < kernel.registers.value;
    moves.push_back({limit});
    if (squeezes && kernel.register_source != nullptr)
      moves.back().push_back({.kind = EditKind::device_function_cap, .value = registers});
    if (can_spill_to_shared && limit.kind == EditKind::launch_bounds && (squeezes || kernel.spills()))
      moves.push_back({limit, {EditKind::shared_spilling, target.definition}});
  };
  const auto is_sensible = [&](int registers) {
    return registers <= max_registers_for(limits, threads) &&
           registers >= tightest_cap * static_cast<double>(target.kernel().registers.value);
  };
  add({EditKind::launch_bounds, target.definition, threads}, max_thread_registers);
  for (const int registers : register_steps(limits, threads, kernel.static_shared.value)) {
    if (is_sensible(registers))
      add({EditKind::launch_bounds, target.definition, threads,
           blocks_at(limits, registers, threads, kernel.static_shared.value)},
          registers);
  }
  // A cap reaches steps that bounds miss, and gives other code. It would replace the user's own bounds.
  const auto launched = static_cast<int>(target.launch().block.count());
  if (seen_blocks || target.kernel().bounds.max_threads) return moves;
  for (const int registers :
       register_steps(limits, launched, kernel.static_shared.value + target.launch().dynamic_shared)) {
    if (is_sensible(registers)) add({EditKind::kernel_cap, target.definition, registers}, registers);
  }
  return moves;
}

Moves code_moves(Workbench& bench, const Target& target) {
  const Function& kernel = target.kernel();
  Moves moves;
  add_each(moves, link_edits(bench));
  const Edits tables = table_edits(bench, kernel);
  const Edits inlining = inlining_edits(bench, kernel);
  add_together(moves, tables, EditKind::static_table);
  add_together(moves, inlining, EditKind::force_inline);
  if (kernel.stack.value != 0) add_each(moves, grid_constant_edits(bench, kernel));
  for (const int level : {7, 0, 10}) moves.push_back({{.kind = EditKind::register_level, .value = level}});
  add_each(moves, tables);
  const Edits loops = unroll_edits(bench, kernel);
  // Unrolling fully can move a local array into registers.
  add_unrolled(moves, loops, {4, kernel.stack.value != 0 ? 0 : 16});
  add_each(moves, inlining);
  add_unrolled(moves, loops, {1});
  return moves;
}

Moves unroll_refinements(const Edits& edits) {
  Moves moves;
  for (const Edit& edit : edits) {
    if (edit.kind != EditKind::unroll) continue;
    if (edit.value <= 1) add_unrolled(moves, {edit}, {edit.value == 1 ? 2 : 16});
    if (edit.value > 1) add_unrolled(moves, {edit}, {edit.value / 2, std::min(edit.value * 2, 64)});
  }
  return moves;
}

bool is_limit(const Edit& edit) {
  return edit.kind == EditKind::launch_bounds || edit.kind == EditKind::kernel_cap ||
         edit.kind == EditKind::shared_spilling || edit.kind == EditKind::device_function_cap;
}

Edits with_move(Edits edits, const Edits& move) {
  if (std::ranges::any_of(move, is_limit)) std::erase_if(edits, is_limit);
  for (const Edit& added : move) {
    std::erase_if(edits, [&](const Edit& edit) { return edit.rivals(added); });
    edits.push_back(added);
  }
  return edits;
}

std::string key_of(const Edits& edits) {
  Words parts;
  for (const Edit& edit : edits)
    parts.push_back(
        formatted("{} {} {}", edit.text(), edit.index, edit.function != nullptr ? edit.function->line : 0));
  std::ranges::sort(parts);
  return joined(parts, "\n");
}

}  // namespace kernfit

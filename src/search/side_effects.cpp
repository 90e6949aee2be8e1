#include "search/side_effects.h"

#include "analyze/harm.h"
#include "analyze/occupancy.h"
#include "analyze/policy.h"
#include "analyze/verdict.h"
#include "model/function_detail.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Every way in which cooperative groups wait for a grid leads to sync_grids, or to its two halves.
bool waits_for_grid(Workbench& bench, const Function& kernel) {
  try {
    return bench.survey().reaches(bench.definition_of(kernel), [](Name callee) {
      return callee.bare().starts_with("sync_grids") &&
             callee.qualified().starts_with("cooperative_groups::");
    });
  } catch (const Error&) {
    stop_if_interrupted();
    return false;  // It is then like any other kernel whose launch is not known.
  }
}

std::string label_of(const Function& kernel) {
  return formatted("{} ({})", kernel.name.brief(), kernel.module->arch.name());
}

struct Findings {
  Words fewer_blocks;
  Words deeper_stack;
};

std::string harm_to(Workbench& bench, const Row& row, const Function& twin, const KnownLaunches& known,
                    Findings& findings) {
  const Function& kernel = *row.function;
  if (unbounded_frames_grow(kernel, twin)) add_once(findings.deeper_stack, kernel.name.brief());
  if (kernel.breaks_register_cap()) return "";
  const int before = row.largest_block().value_or(0);
  const int after = make_row(twin, row.gpu).largest_block().value_or(0);
  if (after < before) return formatted("would take blocks of only {} threads, not {}", after, before);
  const bool named = known.given && matches_any(known.named, kernel.name);
  if (!named && twin.static_shared.value > kernel.static_shared.value) return "would need more shared memory";
  if (kernel.unbounded == Unbounded::no && twin.unbounded != Unbounded::no)
    return "would lose the bound on its stack";

  std::vector<Launch> launches = policy_for(known.rules, kernel, row.gpu).launches;
  if (named) launches.push_back(*known.given);
  for (const Launch& launch : launches) {
    if (judge(row, launch).outcome == Outcome::fails) continue;
    if (std::string why = broken_launch(row, twin, launch); !why.empty()) return why;
  }
  if (named || std::ranges::any_of(launches, &Launch::cooperative) || !loses_resident_blocks(row, twin))
    return "";
  if (waits_for_grid(bench, kernel)) return "waits for its whole grid, and fewer of its blocks would fit";
  if (launches.empty()) findings.fewer_blocks.push_back(label_of(kernel));
  return "";
}

}  // namespace

std::set<const Function*> grid_waiting_kernels(Workbench& bench) {
  std::vector<bool> names_a_grid;
  for (const CompiledUnit& unit : bench.units()) {
    names_a_grid.push_back(std::ranges::any_of(unit.own_files, [](const std::string& file) {
      const MappedFile text(file);
      return contains(text.bytes(), "this_grid") || contains(text.bytes(), "grid_group");
    }));
  }
  std::set<const Function*> kernels;
  if (std::ranges::count(names_a_grid, true) == 0) return kernels;
  for (const Function* kernel : bench.baseline().kernels()) {
    // With -rdc the wait can be in another unit.
    const auto may_wait = [&](size_t unit) {
      return names_a_grid[unit] || bench.units()[unit].unit->relocatable;
    };
    if (std::ranges::any_of(bench.units_of(*kernel), may_wait) && waits_for_grid(bench, *kernel))
      kernels.insert(kernel);
  }
  return kernels;
}

std::string harm_of(Workbench& bench, const Variant& variant, const std::vector<Row>& kernels,
                    const KnownLaunches& launches, Words& conditions) {
  Findings findings;
  for (const Row& row : kernels) {
    const Function& kernel = *row.function;
    const Function* twin = variant.twin(kernel);
    const std::string harm =
        twin == nullptr ? "would be gone" : harm_to(bench, row, *twin, launches, findings);
    if (!harm.empty()) return formatted("{} {}", label_of(kernel), harm);
  }
  if (!findings.fewer_blocks.empty()) {
    conditions.push_back(formatted(
        "Fewer blocks of {} fit on an SM: no launch may need them all at once, as a cooperative one does.",
        listed(findings.fewer_blocks)));
  }
  if (!findings.deeper_stack.empty()) {
    conditions.push_back(
        formatted("The stack of {} has no bound, and its frames grow: the stack limit may have to grow too.",
                  listed(findings.deeper_stack)));
  }
  return "";
}

}  // namespace kernfit

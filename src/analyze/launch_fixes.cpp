#include "analyze/launch_fixes.h"

#include "analyze/occupancy.h"
#include "analyze/verdict.h"
#include "model/function_detail.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr int fewest_registers = 16;

std::string attribute_call(const Row& kernel, std::string_view attribute, int64_t value) {
  return formatted("Before the launch, call cudaFuncSetAttribute({}, cudaFuncAttribute{}, {}).",
                   kernel.function->name.qualified(), attribute, value);
}

int64_t room_for_dynamic(const std::vector<Row>& kernels) {
  int64_t room = INT64_MAX;
  for (const Row& row : kernels) {
    if (row.gpu != nullptr)
      room = std::min(room, row.gpu->limits->shared_per_block() - row.function->static_shared.value);
  }
  return std::max<int64_t>(room, 0);
}

void add_to_summary(Fix& fix, const std::string& part) {
  fix.summary = fix.summary.empty() ? part : formatted("{}, and {}", part, fix.summary);
}

void add_ties(const Function& kernel, const Launch& launch, std::vector<std::string>& conditions) {
  const auto add = [&](const std::string& condition) { add_once(conditions, condition); };
  const std::string name = kernel.name.brief();
  if (kernel.static_shared.value > 0)
    add(formatted("{} has {} bytes of static shared memory, which may be laid out for the old block.", name,
                  grouped(kernel.static_shared.value)));
  if (kernel.barriers.value > 0)
    add(formatted("{} waits at {}, so its threads may exchange data across the whole block.", name,
                  kernel.barriers.value == 1 ? "a barrier" : counted(kernel.barriers.value, "barrier")));
  if (const std::optional<Dim3> cluster = launch.cluster ? launch.cluster : kernel.bounds.cluster)
    add(formatted(
        "Its clusters of {} blocks then hold fewer threads, and the grid must stay a multiple of them.",
        cluster->text()));
}

}  // namespace

bool breaks(const Row& kernel, const Launch& launch, std::string_view limit) {
  return std::ranges::any_of(judge(kernel, launch).limits, [&](const Limit& each) {
    return each.name == limit && each.outcome == Outcome::fails;
  });
}

bool none_fails(const std::vector<Row>& kernels, const Launch& launch) {
  return std::ranges::none_of(kernels,
                              [&](const Row& row) { return judge(row, launch).outcome == Outcome::fails; });
}

Fix amend_launch(const std::vector<Row>& kernels, const Launch& launch) {
  Fix fix{.launch = launch};
  Launch& amended = *fix.launch;
  amended.dynamic_shared = std::min(launch.dynamic_shared, room_for_dynamic(kernels));
  const Launch shed = amended;
  Launch large_cluster = amended;
  large_cluster.non_portable_cluster = true;
  for (const Row& row : kernels) {
    if (!shed.opt_in && shed.dynamic_shared > 0 && breaks(row, shed, "shared")) {
      amended.opt_in = true;
      add_once(fix.launch_changes, attribute_call(row, "MaxDynamicSharedMemorySize", shed.dynamic_shared));
    }
    if (breaks(row, shed, "cluster") && !breaks(row, large_cluster, "cluster")) {
      amended.non_portable_cluster = true;
      add_once(fix.launch_changes, attribute_call(row, "NonPortableClusterSizeAllowed", 1));
    }
  }
  if (amended.non_portable_cluster != launch.non_portable_cluster)
    add_to_summary(fix, "the opt-in to large clusters");
  if (amended.opt_in != launch.opt_in)
    add_to_summary(
        fix, formatted("the opt-in to {} bytes of dynamic shared memory", grouped(shed.dynamic_shared)));
  if (const int64_t excess = launch.dynamic_shared - shed.dynamic_shared; excess > 0) {
    add_to_summary(fix, formatted("{} fewer bytes of shared memory", grouped(excess)));
    fix.launch_changes.insert(fix.launch_changes.begin(),
                              formatted("Launch with at most {} bytes of dynamic shared memory, not {}.",
                                        grouped(shed.dynamic_shared), grouped(launch.dynamic_shared)));
    fix.conditions.push_back(formatted("The kernel must be changed to use {} fewer bytes.", grouped(excess)));
  }
  return fix;
}

Fix with_block(Fix amended, const std::vector<Row>& kernels, int threads) {
  Fix fix = std::move(amended);
  fix.block = threads;
  add_to_summary(fix, formatted("blocks of {} threads", threads));
  fix.launch_changes.insert(fix.launch_changes.begin(),
                            formatted("Launch blocks of at most {} threads.", threads));
  fix.conditions.emplace_back(
      "The grid must grow to cover the same work, and the dynamic shared size changes if it depends on the "
      "block.");
  for (const Row& row : kernels) add_ties(*row.function, fix.launch.value_or(Launch()), fix.conditions);
  fix.conditions.emplace_back("Nothing else in the source may assume the old block size.");
  if (!fix.launch) return fix;
  Launch& launch = *fix.launch;
  const int64_t times = (launch.block.count() + threads - 1) / threads;
  if (launch.grid)
    launch.grid->x = static_cast<uint32_t>(
        std::min<int64_t>(launch.grid->x * std::min<int64_t>(times, INT32_MAX), UINT32_MAX));
  launch.block = {static_cast<uint32_t>(threads)};
  return fix;
}

void add_raised_bounds(const Function& kernel, const Launch& launch, std::vector<std::string>& conditions) {
  if (!kernel.bounds.max_threads || launch.block.count() <= *kernel.bounds.max_threads) return;
  add_once(
      conditions,
      formatted("{} was declared for blocks of at most {} threads: nothing in its source may assume that.",
                kernel.name.brief(), *kernel.bounds.max_threads));
  add_ties(kernel, launch, conditions);
}

std::optional<Fix> smaller_block(const Fix& amended, const std::vector<Row>& kernels) {
  int threads = max_block_threads;
  for (const Row& row : kernels) threads = std::min(threads, row.largest_block().value_or(0));
  if (threads == 0 || threads >= amended.launch->block.count()) return std::nullopt;
  Fix fix = with_block(amended, kernels, threads);
  return none_fails(kernels, *fix.launch) ? std::optional(std::move(fix)) : std::nullopt;
}

std::optional<Fix> block_with_less_shared(const std::vector<Row>& kernels, const Launch& launch) {
  const int64_t room = room_for_dynamic(kernels);
  const int64_t old_threads = launch.block.count();
  if (launch.dynamic_shared <= room || old_threads == 0) return std::nullopt;
  const int64_t each = (launch.dynamic_shared - 1) / old_threads + 1;
  int64_t threads = room / each / warp_size * warp_size;
  for (const Row& row : kernels) threads = std::min<int64_t>(threads, row.largest_block().value_or(0));
  if (threads == 0) return std::nullopt;
  Launch scaled = launch;
  scaled.dynamic_shared = each * threads;
  Fix fix = with_block(amend_launch(kernels, scaled), kernels, static_cast<int>(threads));
  fix.conditions.insert(
      fix.conditions.begin(),
      formatted("This helps only if the dynamic shared memory is {} bytes for each thread, and "
                "so {} for the new block.",
                grouped(each), grouped(scaled.dynamic_shared)));
  return none_fails(kernels, *fix.launch) ? std::optional(std::move(fix)) : std::nullopt;
}

std::optional<Fix> smaller_grid(const Fix& amended, const std::vector<Row>& kernels) {
  int64_t blocks = INT32_MAX;
  for (const Row& row : kernels) {
    if (breaks(row, *amended.launch, "cooperative"))
      blocks = std::min<int64_t>(
          blocks, int64_t{row.gpu->multiprocessors} *
                      judge(row, *amended.launch).row.occupancy.value_or(Occupancy()).blocks_per_sm);
  }
  if (blocks == 0 || blocks == INT32_MAX) return std::nullopt;
  Fix fix = amended;
  fix.launch->grid = Dim3{static_cast<uint32_t>(blocks)};
  add_to_summary(fix, formatted("a grid of {} blocks", grouped(blocks)));
  fix.launch_changes.push_back(formatted("Launch at most {} blocks.", grouped(blocks)));
  fix.conditions.emplace_back("The kernel must loop over the work that the other blocks had.");
  return none_fails(kernels, *fix.launch) ? std::optional(std::move(fix)) : std::nullopt;
}

int most_registers_for(const Row& kernel, const Launch& launch) {
  Function supposed = *kernel.function;
  supposed.register_source = nullptr;
  supposed.bounds.max_threads.reset();
  for (int step = max_thread_registers + 1; step >= fewest_registers; step -= register_step) {
    const int registers = std::min(step, max_thread_registers);
    supposed.registers = Figure::exact(registers);
    if (judge(make_row(supposed, kernel.gpu), launch).outcome != Outcome::fails) return registers;
  }
  return 0;
}

}  // namespace kernfit

// Limits on the shape of a launch: its block, grid and cluster.
#include "analyze/limits.h"
#include "analyze/occupancy.h"
#include "support/format.h"

namespace kernfit {
namespace {

bool divides(Dim3 part, Dim3 whole) {
  return part.count() != 0 && whole.x % part.x == 0 && whole.y % part.y == 0 && whole.z % part.z == 0;
}

// Another definition of the kernel, or link-time optimisation, may bring other bounds.
Outcome breach_of_bounds(const Function& kernel) {
  const bool may_change =
      kernel.registers.certainty == Certainty::estimate && kernel.module->origin != Origin::assembled_ptx;
  return may_change ? Outcome::unknown : Outcome::fails;
}

std::string cluster_problem(const Attempt& attempt, Dim3 cluster) {
  const Bounds& bounds = attempt.kernel.bounds;
  const Launch& launch = attempt.launch;
  const int most = launch.non_portable_cluster ? attempt.limits().cluster_blocks : portable_cluster_blocks;
  if (bounds.cluster && cluster != *bounds.cluster) {
    return formatted("the kernel was compiled for clusters of {}, not {}", bounds.cluster->text(),
                     cluster.text());
  }
  if (cluster.count() == 0) return "a cluster's dimensions must be at least 1";
  if (bounds.max_cluster_blocks && cluster.count() > *bounds.max_cluster_blocks) {
    return formatted("{} blocks, where its __launch_bounds__ allow {}", cluster.count(),
                     *bounds.max_cluster_blocks);
  }
  if (cluster.count() > most) {
    return formatted("{} blocks, where a cluster may have {}{}", cluster.count(), most,
                     cluster.count() <= attempt.limits().cluster_blocks
                         ? " without cudaFuncAttributeNonPortableClusterSizeAllowed (--non-portable-cluster)"
                         : "");
  }
  if (launch.grid && !bounds.grid_counts_clusters && !divides(cluster, *launch.grid)) {
    return formatted("the grid of {} is not a multiple of the cluster of {}", launch.grid->text(),
                     cluster.text());
  }
  return "";
}

}  // namespace

void judge_block(const Attempt& attempt, std::vector<Limit>& limits) {
  const Dim3 block = attempt.block();
  const Bounds& bounds = attempt.kernel.bounds;
  const auto breaks = [&](std::string_view name, Outcome outcome, std::string line,
                          std::string next_step = "") {
    limits.push_back({name, outcome, &invalid_value, {std::move(line)}, std::move(next_step)});
  };
  if (block.count() == 0) breaks("block", Outcome::fails, "each dimension must be at least 1");
  if (block.count() > max_block_threads) {
    breaks("block", Outcome::fails,
           formatted("{} threads, where a block may have {}", grouped(block.count()), max_block_threads));
  }
  if (block.z > max_block_depth)
    breaks("block", Outcome::fails,
           formatted("{} in z, where a block may have {}", block.z, max_block_depth));
  if (bounds.max_threads && block.count() > *bounds.max_threads) {
    breaks("bounds", breach_of_bounds(attempt.kernel),
           formatted("{} threads, where its __launch_bounds__ allow {}", block.count(), *bounds.max_threads));
  }
  if (bounds.required_block && block != *bounds.required_block) {
    breaks("bounds", breach_of_bounds(attempt.kernel),
           formatted("the kernel was compiled for blocks of exactly {}, not {}",
                     bounds.required_block->text(), block.text()));
  }
}

void judge_grid(const Attempt& attempt, std::vector<Limit>& limits) {
  const Dim3 grid = attempt.launch.grid.value_or(Dim3{});
  if (grid.count() != 0 && grid.x <= max_grid_width && grid.y <= max_grid_height && grid.z <= max_grid_height)
    return;
  limits.push_back({"grid",
                    Outcome::fails,
                    &invalid_value,
                    {formatted("{} is outside the range: 1 to {} in x, and 1 to {} in y and z", grid.text(),
                               grouped(max_grid_width), grouped(max_grid_height))},
                    ""});
}

void judge_cluster(const Attempt& attempt, std::vector<Limit>& limits) {
  const Bounds& bounds = attempt.kernel.bounds;
  const std::optional<Dim3> cluster = attempt.launch.cluster ? attempt.launch.cluster : bounds.cluster;
  Limit limit{.name = "cluster", .outcome = Outcome::fails, .error = &invalid_cluster};
  if (!cluster) {
    if (!bounds.needs_cluster) return;
    limit.lines = {"the kernel must be launched with a cluster shape (--cluster)"};
  } else if (attempt.limits().cluster_blocks == 0) {
    if (cluster->count() == 1) limit.outcome = Outcome::unknown;
    limit.lines = {"clusters need sm_90 or later"};
  } else if (std::string problem = cluster_problem(attempt, *cluster); !problem.empty()) {
    limit.lines = {std::move(problem)};
  } else {
    limit.outcome = Outcome::ok;
    const bool grid_is_open = !attempt.launch.grid && !bounds.grid_counts_clusters;
    limit.lines = {formatted("{} blocks: fits{}", cluster->text(),
                             grid_is_open ? ", with a grid that is a multiple of it" : "")};
  }
  limits.push_back(std::move(limit));
}

void judge_cooperative(const Attempt& attempt, std::vector<Limit>& limits) {
  const Launch& launch = attempt.launch;
  if (!launch.cooperative) return;
  if (!attempt.limits().has_cooperative_launch()) {
    limits.push_back(
        {"cooperative", Outcome::fails, &not_supported, {"a cooperative launch needs sm_60 or later"}, ""});
    return;
  }
  const bool shared_fits = launch.opt_in || attempt.kernel.static_shared.value > default_shared_limit ||
                           attempt.shared() <= default_shared_limit;
  const Usage usage = usage_of(attempt.kernel, launch.dynamic_shared);
  const int64_t per_sm =
      shared_fits ? occupancy_at(attempt.limits(), usage, attempt.threads()).blocks_per_sm : 0;
  const int64_t most = per_sm * std::max(attempt.gpu.multiprocessors, 1);
  const int64_t blocks = launch.grid.value_or(Dim3{}).count();
  const int64_t cluster = launch.cluster.value_or(attempt.kernel.bounds.cluster.value_or(Dim3{})).count();

  Limit limit{.name = "cooperative", .outcome = Outcome::unknown, .error = &cooperative_too_large};
  limit.lines = {attempt.gpu.is_card()
                     ? formatted("all blocks must be resident at once: {} on each of {} SMs is {}", per_sm,
                                 attempt.gpu.multiprocessors, grouped(most))
                     : formatted("all blocks must be resident at once, and an SM holds {}", per_sm)};
  if (launch.grid) append(limit.lines[0], "; the grid has {}", grouped(blocks));
  if (blocks > most && (attempt.gpu.is_card() || most == 0)) {
    if (attempt.kernel.registers.certainty != Certainty::estimate) limit.outcome = Outcome::fails;
  } else if (!launch.grid) {
    limit.next_step = "Give the grid with --grid.";
  } else if (blocks > most) {
    limit.next_step = "The number of SMs depends on the card: name it with --gpu.";
  } else if (cluster > 1 && blocks > cluster) {
    limit.next_step = "Clusters can leave SMs unused: cudaOccupancyMaxActiveClusters gives the real limit.";
  } else {
    limit.outcome = Outcome::ok;
  }
  limits.push_back(std::move(limit));
}

}  // namespace kernfit

#include "tune/safety.h"

#include "analyze/harm.h"
#include "analyze/occupancy.h"
#include "support/format.h"

namespace kernfit {
namespace {

std::string family_of(const Function& kernel) { return without_template_arguments(kernel.name.qualified()); }

int largest_block(const Function& kernel) {
  return make_row(kernel, gpu_for(kernel.module->arch))
      .largest_block()
      .value_or(kernel.bounds.max_threads.value_or(max_block_threads));
}

}  // namespace

Safety::Safety(const Workload& workload, std::vector<BlockPromise> promises,
               std::set<const Function*> grid_waiting)
    : workload_(workload), promises_(std::move(promises)), grid_waiting_(std::move(grid_waiting)) {
  for (const Subject& subject : workload.subjects) {
    int& seen = seen_[family_of(*subject.kernel)];
    for (const Launch& launch : subject.launches)
      seen = std::max(seen, static_cast<int>(launch.block.count()));
  }
}

int Safety::seen_block(const Function& kernel) const {
  const auto seen = seen_.find(family_of(kernel));
  return seen == seen_.end() ? 0 : seen->second;
}

int Safety::kept_block(const Function& kernel) const {
  int promised = 0;
  bool by_name = false;
  for (const BlockPromise& promise : promises_) {
    if (promise.kernels ? !promise.kernels->matches(kernel.name) : by_name) continue;
    promised = std::max(promise.threads, seen_block(kernel));
    by_name = promise.kernels.has_value();
  }
  return promised == 0 ? largest_block(kernel) : std::min(promised, largest_block(kernel));
}

std::string Safety::broken_launch(const Function& before, const Function& after) const {
  if (unbounded_frames_grow(before, after)) return "has a stack without a bound, and its frames grow";
  if (grid_waiting_.contains(&before) &&
      loses_resident_blocks(make_row(before, gpu_for(before.module->arch)), after))
    return "waits for its whole grid, and fewer of its blocks would fit";
  const auto subject = std::ranges::find(workload_.subjects, &before, &Subject::kernel);
  if (subject == workload_.subjects.end()) return "";
  for (const Launch& launch : subject->launches) {
    std::string why = kernfit::broken_launch(make_row(before, workload_.gpu), after, launch);
    if (!why.empty()) return why;
  }
  return "";
}

Harm Safety::harm_of(const Variant& variant, std::span<const Function* const> kernels) const {
  Harm harm;
  for (const Function* before : kernels) {
    const auto refusal = [&](const std::string& why) {
      return Harm{formatted("{} on {} {}", before->name.brief(), before->module->arch.name(), why)};
    };
    const Function* after = variant.twin(*before);
    if (after == nullptr) return refusal("is missing from the build");
    if (launch_identity(*after) == launch_identity(*before)) continue;
    if (const std::string why = broken_launch(*before, *after); !why.empty()) return refusal(why);
    const int block = largest_block(*after);
    if (block >= largest_block(*before)) continue;
    harm.max_block = harm.max_block == 0 ? block : std::min(harm.max_block, block);
    if (block >= kept_block(*before)) continue;
    if (seen_block(*before) == 0 || block < seen_block(*before))
      return refusal(formatted("would take blocks of only {} threads", block));
    harm.needs_promise = true;
  }
  return harm;
}

}  // namespace kernfit

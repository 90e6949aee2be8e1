#include "analyze/broken_links.h"

#include <algorithm>
#include <map>
#include <set>

#include "analyze/limits.h"
#include "analyze/link.h"
#include "analyze/verdict.h"
#include "support/format.h"

namespace kernfit {
namespace {

bool breaks_link(const Function& function) {
  return function.is_kernel() && !function.superseded &&
         (function.breaks_register_cap() || overflows_static_shared(function));
}

std::vector<const Function*> link_breakers(const Program& program) {
  std::vector<const Function*> kernels;
  for (const Module& module : program.modules) {
    if (module.linkage != Linkage::relocatable) continue;
    for (const Function& function : module.functions) {
      if (breaks_link(function)) kernels.push_back(&function);
    }
  }
  return kernels;
}

// What the verdict on that kernel itself says of its link.
Limit own_failure(const Function& breaker) {
  std::vector<Limit> limits;
  judge_link(breaker, limits);
  return limits.front();
}

// An object is linked whole, for all of its architectures. Two objects may go into two programs.
Limit shared_failure(const Function& breaker, bool same_link) {
  Limit limit = own_failure(breaker);
  const Module& home = *breaker.module;
  if (same_link) {
    limit.lines.insert(
        limit.lines.begin(),
        formatted("another kernel, {}, breaks the link for {}:", breaker.name.brief(), home.arch.name()));
    return limit;
  }
  limit.outcome = Outcome::unknown;
  limit.lines.insert(limit.lines.begin(), formatted("{} in {} breaks any link that it is part of",
                                                    breaker.name.brief(), home.place.input));
  limit.next_step = "Give only the objects of this kernel's link, or mend the other. " + limit.next_step;
  return limit;
}

}  // namespace

void judge_shared_links(const Program& program, Check& check) {
  std::map<uint64_t, Limit> by_bundle;
  std::map<int, Limit> by_sm;
  for (const Function* breaker : link_breakers(program)) {
    const Module& home = *breaker->module;
    if (!by_bundle.contains(home.place.bundle)) by_bundle[home.place.bundle] = shared_failure(*breaker, true);
    if (!by_sm.contains(home.arch.sm)) by_sm[home.arch.sm] = shared_failure(*breaker, false);
  }
  if (by_sm.empty()) return;
  // Among the failures, those that are a kernel's own stay ahead.
  for (Verdict& verdict : check.verdicts) {
    const Module& home = verdict.row.module();
    if (home.linkage != Linkage::relocatable || breaks_link(*verdict.row.function)) continue;
    if (const auto same = by_bundle.find(home.place.bundle); same != by_bundle.end()) {
      add_limit(verdict, same->second);
    } else if (const auto other = by_sm.find(home.arch.sm); other != by_sm.end()) {
      add_limit(verdict, other->second);
    }
  }
  std::ranges::stable_sort(check.verdicts, {}, &Verdict::outcome);
}

std::optional<Finding> describe_newly_broken_links(const Program& before, const Program& after) {
  const auto key = [](const Function* kernel) {
    return std::pair(kernel->name.stable().hash(), kernel->module->arch.sm);
  };
  std::set<std::pair<size_t, int>> known;
  for (const Function* kernel : link_breakers(before)) known.insert(key(kernel));
  std::vector<const Function*> breakers = link_breakers(after);
  std::erase_if(breakers, [&](const Function* kernel) { return known.contains(key(kernel)); });
  if (breakers.empty()) return std::nullopt;
  const Function& first = *breakers.front();
  const Limit failure = own_failure(first);
  return Finding{.code = "link_fails",
                 .severity = Severity::error,
                 .message = formatted("{} ({}) will not link: {}.", first.name.brief(),
                                      first.module->arch.name(), failure.lines.front()),
                 .next_step = failure.next_step,
                 .functions = {first.name}};
}

}  // namespace kernfit

#include "analyze/diff.h"

#include <algorithm>
#include <memory>
#include <set>
#include <tuple>

#include "analyze/broken_links.h"
#include "analyze/call_graph.h"
#include "analyze/causes.h"
#include "analyze/compare.h"
#include "analyze/lost_code.h"
#include "analyze/policy.h"
#include "analyze/report_findings.h"
#include "support/error.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

constexpr size_t most_fully_explained = 20;

using OwnedDiff = std::unique_ptr<KernelDiff>;

// The lowest sorts first: by status, then by the gravest measure that moved, then by how far it did.
std::tuple<bool, Status, size_t, double> rank_of(const KernelDiff& kernel) {
  if (!kernel.failures.empty()) return {!kernel.fails, kernel.status, 0, 0};
  for (const MeasureInfo& each : measures) {
    const Change& change = kernel.changes[each.measure];
    const Trend telling = kernel.status == Status::improved ? Trend::better : Trend::worse;
    if (kernel.status == Status::regressed ? !change.fails : change.trend != telling) continue;
    auto moved = static_cast<double>(std::abs(change.after.value - change.before.value));
    if (each.more_is_better) moved /= static_cast<double>(std::max(change.before.value, change.after.value));
    return {!kernel.fails, kernel.status, static_cast<size_t>(each.measure) + 1, -moved};
  }
  return {!kernel.fails, kernel.status, measures.size() + 1,
          -static_cast<double>(kernel.row().worst_spill_bytes() + kernel.row().function->stack.value)};
}

std::vector<KernelDiff> worst_first(const std::vector<OwnedDiff>& kernels) {
  std::vector<Name> names(kernels.size());
  parallel_for_small(kernels.size(), [&](size_t i) { names[i] = kernels[i]->row().function->name.stable(); });
  const std::vector<uint32_t> places = alphabetical_places(names);
  using Key = std::tuple<decltype(rank_of(KernelDiff())), uint32_t, Arch, std::string_view, size_t>;
  std::vector<Key> keys(kernels.size());
  parallel_for_small(kernels.size(), [&](size_t i) {
    const Row& row = kernels[i]->row();
    keys[i] = {rank_of(*kernels[i]), places[i], row.module().arch,
               row.gpu != nullptr ? std::string_view(row.gpu->name) : "", i};
  });
  std::ranges::sort(keys);
  std::vector<KernelDiff> sorted;
  sorted.reserve(keys.size());
  for (const Key& key : keys) sorted.push_back(std::move(*kernels[std::get<4>(key)]));
  return sorted;
}

// A kernel that seems removed may only have become code whose kernels cannot be listed.
void doubt_removals(const std::vector<OwnedDiff>& kernels, const Program& before, const Program& after,
                    const Gate& gate) {
  const auto hidden = [](const Program& program) { return std::ranges::count(unread_alone(program), true); };
  if (kernels.empty() || hidden(after) <= hidden(before)) return;
  for (const OwnedDiff& kernel : kernels) {
    if (kernel->status != Status::removed) continue;
    kernel->status = Status::incomparable;
    kernel->fails |= gate.incomparable;
    kernel->doubt = "more of the new build is only PTX or LTO-IR, which may hold it";
  }
}

std::string architectures_of(const Program& program) {
  std::set<Arch> archs;
  for (const Module& module : program.modules) {
    if (module.arch.known()) archs.insert(module.arch);
  }
  return archs.empty() ? "no named architecture" : arch_list({archs.begin(), archs.end()});
}

void describe_coverage(const Program& before, const Program& after, const std::vector<RowPair>& pairs,
                       const Gate& gate, Diff& diff) {
  int64_t paired = 0;
  int64_t unsettled = 0;
  for (const RowPair pair : pairs) {
    if (pair.before == nullptr || pair.after == nullptr) continue;
    ++paired;
    unsettled += static_cast<int>(pair.before->function->finality != Finality::final &&
                                  pair.after->function->finality != Finality::final);
  }
  diff.nothing_compared = paired == 0;
  if (diff.nothing_compared) {
    diff.findings.push_back(
        {.code = "nothing_compared",
         .severity = gate.incomparable ? Severity::error : Severity::warning,
         .message = formatted("No kernel is in both inputs for one GPU, so nothing was compared. The old has "
                              "code for {}, and the new for {}.",
                              architectures_of(before), architectures_of(after)),
         .next_step = "With --gpu, the code that this GPU would load from each is compared."});
  }
  if (unsettled > 0) {
    diff.findings.push_back(
        {.code = "not_final",
         .message =
             formatted("Neither input has figures that are known to be final, so a change may be hidden: {}.",
                       counted(unsettled, "kernel")),
         .next_step = "Compare the linked programs, with machine code for the GPU."});
  }
}

void describe_lost_targets(std::vector<Arch> lost, Diff& diff) {
  for (const KernelDiff& kernel : diff.kernels) {
    if (kernel.status == Status::regressed && !kernel.on_both_sides())
      lost.push_back(kernel.before.gpu->arch());
  }
  if (lost.empty()) return;
  const std::set<Arch> sorted(lost.begin(), lost.end());
  diff.lost_targets = {sorted.begin(), sorted.end()};
  diff.findings.push_back(
      {.code = "code_dropped",
       .severity = Severity::error,
       .message =
           formatted("Kernels that ran on {} have neither machine code nor PTX for that in the new build.",
                     arch_list(diff.lost_targets)),
       .next_step =
           "If that is meant, save a new baseline, or name just the GPUs that matter with --gpu or in "
           "kernfit.toml."});
}

void explain_worst(std::span<KernelDiff> kernels) {
  parallel_for(std::min(kernels.size(), most_fully_explained), [&](size_t i) {
    if (kernels[i].on_both_sides()) kernels[i].causes = find_causes(kernels[i]);
  });
}

std::vector<Row> rows_of_one_kernel(const Program& program, const Scope& scope) {
  const Pattern& pattern = scope.kernels.front();
  require_matches(program, scope.kernels);
  std::vector<Row> rows = select(program, scope).rows;
  std::erase_if(rows, [&](const Row& row) {
    return row.function->kind == FunctionKind::device || !pattern.matches(row.function->name);
  });
  std::set<std::string> names;
  for (const Row& row : rows) {
    const Name name = row.function->name;
    names.insert(formatted("{}{}{}", name.demangled(), name.unit().empty() ? "" : " in ", name.unit()));
  }
  if (names.size() > 1)
    fail("'{}' names {} kernels, and must name one: {}", pattern.text(), names.size(),
         listed({names.begin(), names.end()}));
  return rows;
}

// A kernel's hash covers the callees that are embedded in it, but not those that it is linked to.
std::optional<bool> identical_code(const Function& first, const Function& second) {
  if (first.code_hash == 0 || second.code_hash == 0) return std::nullopt;
  const auto hashes = [](const Function& kernel) {
    std::multiset<uint64_t> all;
    for (const Function* function : reachable(kernel)) all.insert(function->code_hash);
    return all;
  };
  return hashes(first) == hashes(second);
}

}  // namespace

Diff diff_builds(const Program& before, const Program& after, const Scope& scope, const Rules& rules) {
  std::array<Selection, 2> sides;
  parallel_for(2, [&](size_t i) { sides[i] = select(i == 0 ? before : after, scope, rules); });
  Pairing pairing = pair_kernels(sides[0].rows, sides[1].rows);
  const LostCode lost(after, sides[1].missing, !scope.gpus.empty(), pairing);
  const std::vector<RowPair>& pairs = pairing.pairs;
  std::vector<OwnedDiff> kernels(pairs.size());
  parallel_for_small(pairs.size(), [&](size_t i) {
    KernelDiff kernel = compare_kernel(pairs[i], rules);
    lost.judge_removal(kernel, rules.gate);
    if (kernel.status != Status::unchanged) kernels[i] = std::make_unique<KernelDiff>(std::move(kernel));
  });
  Diff diff{.unchanged = static_cast<int64_t>(std::erase(kernels, nullptr)), .findings = after.findings};
  if (std::optional<Finding> broken = describe_newly_broken_links(before, after))
    diff.findings.push_back(std::move(*broken));
  diff.new_build_fails = std::ranges::count(diff.findings, Severity::error, &Finding::severity) != 0;
  doubt_removals(kernels, before, after, rules.gate);
  diff.kernels = worst_first(kernels);
  explain_worst(diff.kernels);
  describe_lost_targets(scope.gpus.empty() ? lost_with_ptx(before, after) : std::vector<Arch>(), diff);
  describe_coverage(before, after, pairs, rules.gate, diff);
  if (scope.kernels.empty()) {
    if (std::optional<Finding> absent = describe_absent_launches(rules, after))
      diff.findings.push_back(std::move(*absent));
  }
  return diff;
}

Diff diff_kernels(const Program& program, const std::vector<const Gpu*>& gpus, const Pattern& first,
                  const Pattern& second) {
  const std::vector<Row> firsts = rows_of_one_kernel(program, {gpus, {first}});
  const std::vector<Row> seconds = rows_of_one_kernel(program, {gpus, {second}});
  const Rules nothing_fails{.gate = {.worse = {}}};
  Diff diff{.of_two_kernels = true};
  for (const Row& row : firsts) {
    const auto rank = [&](const Row& other) {
      return std::tuple(other.gpu != row.gpu, other.module().arch != row.module().arch,
                        &other.module() != &row.module());
    };
    const auto other = std::ranges::min_element(seconds, {}, rank);
    if (other == seconds.end() || other->gpu != row.gpu) continue;
    KernelDiff& kernel = diff.kernels.emplace_back(compare_kernel({&row, &*other}, nothing_fails));
    kernel.identical_code = identical_code(*row.function, *other->function);
    if (kernel.status == Status::unchanged && kernel.identical_code == false) kernel.status = Status::changed;
    diff.unchanged += static_cast<int>(kernel.status == Status::unchanged);
    diff.before = row.function->name.brief();
    diff.after = other->function->name.brief();
  }
  if (diff.kernels.empty())
    fail("'{}' and '{}' have no machine code for the same GPU", first.text(), second.text());
  explain_worst(diff.kernels);
  return diff;
}

}  // namespace kernfit

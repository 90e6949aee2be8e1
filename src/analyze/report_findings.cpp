#include "analyze/report_findings.h"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <unordered_set>

#include "analyze/call_graph.h"
#include "analyze/link.h"
#include "analyze/occupancy.h"
#include "support/format.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

constexpr size_t most_named_functions = 20;
// From here on, a GPU of a hundred SMs sets aside about a gibibyte.
constexpr int64_t large_stack = 4096;

// One kind of finding. It describes the worst kernel that has the problem, and counts the others.
struct Rule {
  const char* code;
  Severity severity;
  int64_t (*badness)(const Row&);  // 0 for a kernel without the problem.
  std::string (*describe)(const Row&);
  const char* next_step;
};

int64_t flag(bool present) { return present ? 1 : 0; }

std::string describe_cap(const Row& row) {
  const Function& kernel = *row.function;
  return formatted("will not link: it is capped at {} registers, and calls {}, which needs {}",
                   kernel.bounds.register_cap.value_or(0), kernel.register_source->name.brief(),
                   kernel.registers.value);
}

std::string describe_block(const Row& row) {
  const Function& kernel = *row.function;
  std::string text = formatted("{}cannot take {} threads a block: its {} registers allow {}",
                               kernel.registers.proven() ? "" : "likely ",
                               kernel.bounds.max_threads.value_or(max_block_threads), kernel.registers.value,
                               row.max_threads_by_registers.value_or(0));
  if (kernel.register_source != nullptr)
    append(text, ", and are set by its callee {}", kernel.register_source->name.brief());
  return text;
}

std::string describe_spills(const Row& row) {
  const Function& spiller = *row.function->worst_spiller;
  return formatted("{}{}: {}{} bytes of stores and {} of loads",
                   spiller.spill_stores.is_exact() ? "spills registers" : "may spill registers",
                   &spiller == row.function ? "" : " in its callee " + spiller.name.brief(),
                   spiller.spill_stores.is_exact() ? "" : "an estimated ",
                   grouped(spiller.spill_stores.value), grouped(spiller.spill_loads.value));
}

std::string describe_reservation(const Row& row) {
  const int64_t stack = row.function->stack.value;
  if (row.gpu == nullptr)
    return formatted("has a stack of {} bytes, reserved for every thread that the GPU can hold",
                     grouped(stack));
  return formatted("has a stack of {} bytes, for which the driver reserves {} {}", grouped(stack),
                   binary_size(stack_reservation(*row.gpu, stack)),
                   row.gpu->is_card() ? "on " + row.gpu->name : "for each SM of the GPU");
}

constexpr auto rules = std::to_array<Rule>({
    {"register_cap", Severity::error,
     [](const Row& row) { return flag(row.function->breaks_register_cap()); }, describe_cap,
     "Cap the callee's unit too, or loosen the kernel's cap. `kernfit fix` compiles both from your sources."},
    {"shared_too_large", Severity::error,
     [](const Row& row) {
       return overflows_static_shared(*row.function) ? row.function->static_shared.value : 0;
     },
     [](const Row& row) {
       return formatted(
           "will not link: with its callees it has {} bytes of static shared memory, where {} is the most",
           grouped(row.function->static_shared.value), grouped(default_shared_limit));
     },
     "Only dynamic shared memory (extern __shared__) can go beyond that."},
    {"block_limit", Severity::warning,
     [](const Row& row) { return row.limited_by_registers() ? row.function->registers.value : 0; },
     describe_block,
     "A larger block fails with \"too many resources requested\". `kernfit check --block N` tests a launch, "
     "and `kernfit fix` finds what makes it work."},
    {"spills", Severity::warning, [](const Row& row) { return row.worst_spill_bytes(); }, describe_spills,
     "`kernfit explain --kernel NAME` shows where, and whether it is in a loop."},
    {"unbounded_stack", Severity::warning,
     [](const Row& row) {
       return flag(row.function->unbounded != Unbounded::no &&
                   row.function->unbounded != Unbounded::missing_callee);
     },
     [](const Row& row) {
       return formatted("has no known bound on its stack: {}", to_text(row.function->unbounded));
     },
     "It launches, but faults past the stack limit, which is 1,024 bytes unless cudaDeviceSetLimit raises "
     "it."},
    {"large_stack", Severity::warning,
     [](const Row& row) { return row.function->stack.value >= large_stack ? row.function->stack.value : 0; },
     describe_reservation, "`kernfit explain --kernel NAME` names the variables."},
    {"not_final", Severity::warning,
     [](const Row& row) { return flag(row.function->finality == Finality::not_final); },
     [](const Row& row) { return "has figures that are not final: " + row.function->doubt; }, ""},
    {"link_not_shown", Severity::note,
     [](const Row& row) {
       return flag(row.function->finality == Finality::unknown && row.function->registers.known());
     },
     [](const Row&) {
       return std::string(
           "has no figures from a device link here: under -rdc, its callees can raise its registers and "
           "stack");
     },
     "Give the linked program, or link with -Xnvlink -v."},
    {"debug_build", Severity::warning, [](const Row& row) { return flag(row.module().debug == true); },
     [](const Row&) {
       return std::string("is a debug build (-G), whose registers and stack differ from a release build's");
     },
     "Judge the release build. -lineinfo gives source lines without changing the code."},
    {"unknown_figures", Severity::note,
     [](const Row& row) {
       return flag(row.function->finality != Finality::not_final && !row.function->doubt.empty());
     },
     [](const Row& row) { return "has unknown figures: " + row.function->doubt; }, ""},
    {"unknown_gpu", Severity::note, [](const Row& row) { return flag(row.gpu == nullptr); },
     [](const Row& row) {
       return row.module().arch.known()
                  ? std::string("is for a GPU whose limits are not known, so it has no occupancy")
                  : std::string("names no architecture, so it has no occupancy: give --gpu");
     },
     ""},
});

std::string subject(const Function& kernel, Arch arch) {
  return arch.known() ? formatted("{} ({})", kernel.name.brief(), arch.name()) : kernel.name.brief();
}

std::string others(size_t kernels) {
  return kernels < 2 ? ""
                     : formatted(" This kind of finding affects {}.",
                                 counted(static_cast<int64_t>(kernels - 1), "more kernel"));
}

std::optional<Finding> apply_rule(const Rule& rule, const std::vector<const Row*>& kernels) {
  std::vector<std::pair<int64_t, const Row*>> affected;
  for (const Row* row : kernels) {
    if (const int64_t badness = rule.badness(*row); badness > 0) affected.emplace_back(badness, row);
  }
  if (affected.empty()) return std::nullopt;
  std::ranges::stable_sort(affected, std::greater(), &std::pair<int64_t, const Row*>::first);
  Finding finding{.code = rule.code, .severity = rule.severity, .next_step = rule.next_step};
  std::unordered_set<Name> names;
  for (const auto& [badness, row] : affected) {
    if (names.insert(row->function->name).second && names.size() <= most_named_functions) {
      finding.functions.push_back(row->function->name);
    }
  }
  const Row& worst = *affected.front().second;
  finding.message = formatted("{} {}.{}", subject(*worst.function, worst.module().arch), rule.describe(worst),
                              others(names.size()));
  return finding;
}

void describe_missing(const std::vector<MissingCode>& missing, std::vector<Finding>& findings) {
  std::map<std::pair<std::string, bool>, std::vector<const MissingCode*>> groups;
  for (const MissingCode& code : missing)
    groups[{code.gpu->title(), code.fallback != nullptr}].push_back(&code);
  for (const auto& [key, codes] : groups) {
    const MissingCode& first = *codes.front();
    Finding& finding = findings.emplace_back(Finding{.code = "no_code"});
    finding.message =
        formatted("{} has no machine code for {} here: it is built for {}{}.{}", first.kernel->name.brief(),
                  key.first, arch_list(first.built_for),
                  key.second ? ", with PTX or LTO-IR that was not compiled" : "", others(codes.size()));
    for (size_t i = 0; i < std::min(codes.size(), most_named_functions); ++i)
      finding.functions.push_back(codes[i]->kernel->name);
  }
}

}  // namespace

std::string arch_list(const std::vector<Arch>& archs) {
  std::vector<std::string> names;
  names.reserve(archs.size());
  for (const Arch arch : archs) names.push_back(arch.name());
  return listed(names, 12);
}

std::optional<Finding> describe_unread(const Program& program) {
  std::map<CodeKind, std::pair<int64_t, std::set<Arch>>> kinds;
  const std::vector<bool> alone = unread_alone(program);
  for (size_t i = 0; i < alone.size(); ++i) {
    const UnreadCode& code = program.unread[i];
    if (!alone[i]) continue;
    ++kinds[code.kind].first;
    if (code.arch.known()) kinds[code.kind].second.insert(code.arch);
  }
  std::vector<std::string> parts;
  for (const auto& [kind, entries] : kinds) {
    const char* name = kind == CodeKind::lto_ir ? "LTO-IR" : "unreadable";
    const auto& [count, archs] = entries;
    parts.push_back(formatted("{} {}", grouped(count), kind == CodeKind::ptx ? "PTX" : name));
    if (!archs.empty()) append(parts.back(), " ({})", arch_list({archs.begin(), archs.end()}));
  }
  if (parts.empty()) return std::nullopt;
  return Finding{
      .code = "no_machine_code",
      .severity = Severity::note,
      .message = formatted("The kernels of some entries are not shown, as they have no machine code: {}.",
                           listed(parts)),
      .next_step =
          kinds.contains(CodeKind::ptx) ? "With --gpu, and ptxas on PATH, those of PTX get estimates." : ""};
}

std::vector<Finding> find_problems(const Program& program, const Selection& selection) {
  std::vector<const Row*> kernels;
  kernels.reserve(selection.rows.size());
  for (const Row& row : selection.rows) kernels.push_back(&row);
  std::vector<Finding> findings = program.findings;
  describe_missing(selection.missing, findings);
  // One pass finds the few kernels that any rule applies to, so that the others are fetched only once.
  parallel_for_small(kernels.size(), [&](size_t i) {
    const Row& row = *kernels[i];
    if (!row.function->is_kernel() ||
        std::ranges::none_of(rules, [&](const Rule& rule) { return rule.badness(row) > 0; }))
      kernels[i] = nullptr;
  });
  std::erase(kernels, nullptr);
  for (const Rule& rule : rules) {
    if (std::optional<Finding> finding = apply_rule(rule, kernels)) findings.push_back(std::move(*finding));
  }
  if (std::optional<Finding> finding = describe_unread(program)) findings.push_back(std::move(*finding));
  std::ranges::stable_sort(findings, {}, &Finding::severity);
  return findings;
}

}  // namespace kernfit

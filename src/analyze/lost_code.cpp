#include "analyze/lost_code.h"

#include <algorithm>
#include <set>

#include "analyze/verdict.h"

namespace kernfit {
namespace {

struct Targets {
  std::set<Arch> machine_code;
  std::set<Arch> compilable;

  explicit Targets(const Program& program) {
    for (const Module& module : program.modules)
      (module.origin == Origin::assembled_ptx ? compilable : machine_code).insert(module.arch);
    for (const UnreadCode& code : program.unread)
      (code.kind == CodeKind::cubin ? machine_code : compilable).insert(code.arch);
  }
  bool runs(Arch gpu) const {
    return std::ranges::any_of(machine_code, [&](Arch code) { return runs_machine_code(gpu, code); });
  }
  bool compiles(Arch gpu) const {
    return std::ranges::any_of(compilable, [&](Arch code) { return compiles_ptx(gpu, code); });
  }
};

// A log or a bare cubin would not show PTX if the program had it.
bool would_show_ptx(const Module& module) {
  return module.origin == Origin::machine_code && !module.place.file.empty() && !module.jit_launch;
}

}  // namespace

LostCode::LostCode(const Program& after, const std::vector<MissingCode>& missing, bool gpus_given,
                   Pairing& pairing) {
  for (const MissingCode& code : missing) missing_[key_of(*code.kernel, code.gpu)] = code;
  if (gpus_given) return;
  std::map<const Gpu*, std::vector<const Function*>> wanted;
  for (const auto& [pair, built] : pairing.stranded)
    std::ranges::copy(built, std::back_inserter(wanted[pairing.pairs[pair].before->gpu]));
  for (const auto& [gpu, kernels] : wanted) {
    const Selection selection = select_among(after, kernels, {gpu});
    for (const Row& row : selection.rows) rows_[{row.function, gpu}] = row;
    for (const MissingCode& code : selection.missing) missing_[key_of(*code.kernel, gpu)] = code;
  }
  for (const auto& [index, built] : pairing.stranded) {
    RowPair& pair = pairing.pairs[index];
    const Gpu* gpu = pair.before->gpu;
    for (const Function* kernel : built) {
      const auto row = rows_.find({kernel, gpu});
      if (row != rows_.end() && pair.after == nullptr) pair.after = &row->second;
      // Its name is another where its parameters changed.
      if (const auto code = missing_.find(key_of(*kernel, gpu)); code != missing_.end())
        missing_.emplace(key_of(*pair.before->function, gpu), code->second);
    }
  }
}

void LostCode::judge_removal(KernelDiff& kernel, const Gate& gate) const {
  if (missing_.empty() || kernel.status != Status::removed) return;
  const auto found = missing_.find(key_of(*kernel.before.function, kernel.before.gpu));
  if (found == missing_.end()) return;
  const Verdict verdict = judge(found->second, Launch());
  const std::string& reason = verdict.limits.front().lines.front();
  const bool fails = verdict.outcome == Outcome::fails;
  kernel.status = fails ? Status::regressed : Status::incomparable;
  kernel.fails |= fails || gate.incomparable;
  if (fails) kernel.failures.push_back("it can no longer launch on this GPU: " + reason);
  if (!fails) kernel.doubt = reason;
}

std::vector<Arch> lost_with_ptx(const Program& before, const Program& after) {
  std::vector<Arch> lost;
  if (after.modules.empty() || !std::ranges::all_of(after.modules, would_show_ptx)) return lost;
  const Targets was(before);
  const Targets now(after);
  for (const Gpu& gpu : known_capabilities()) {
    // A Jetson has a host processor of its own, so PTX that happens to suit it means nothing.
    const Arch arch = gpu.arch();
    if (!gpu.limits->tegra && !was.runs(arch) && was.compiles(arch) && !now.runs(arch) && !now.compiles(arch))
      lost.push_back(arch);
  }
  return lost;
}

}  // namespace kernfit

#include "analyze/profile.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "analyze/occupancy.h"
#include "analyze/verdict.h"
#include "support/bytes.h"

namespace kernfit {
namespace {

// After one of these, every call in the process returns it.
bool is_fault(int code) {
  constexpr std::array faults{214, 700, 702, 710, 714, 715, 716, 717, 718, 719};
  return std::ranges::count(faults, code) != 0;
}

// CUPTI gives the registers that were allocated.
int64_t allocated(int64_t registers) { return round_up(std::max<int64_t>(registers, 16), register_step); }

// Finds a launch's kernel among the loaded modules. A JIT compiler loads many builds under one name.
class Kernels {
 public:
  Kernels(const Program& loaded, std::deque<Module>& stand_ins) : stand_ins_(stand_ins) {
    for (const Module& module : loaded.modules) {
      for (const Function& function : module.functions) {
        if (function.is_kernel()) by_name_[function.name].push_back(&function);
      }
    }
  }

  const Function& of(const RecordedLaunch& launch) {
    const DriverFigures& figures = launch.figures;
    const auto likeness = [&](const Function* kernel) {
      const bool fits = launch.gpu == nullptr || runs_machine_code(launch.gpu->arch(), kernel->module->arch);
      const bool same_size =
          figures.registers == 0 || allocated(kernel->registers.value) == allocated(figures.registers);
      const int largest = make_row(*kernel, launch.gpu).largest_block().value_or(0);
      const bool same_block =
          launch.error.code != 0 ? largest == figures.max_threads : largest >= launch.launch.block.count();
      return std::tuple(fits && same_size, kernel->registers.value == figures.registers,
                        kernel->static_shared.value == figures.static_shared, same_block);
    };
    std::vector<const Function*>& known = by_name_[launch.kernel];
    const auto best = std::ranges::max_element(known, {}, likeness);
    if (best != known.end() && std::get<0>(likeness(*best))) return **best;
    return *known.emplace_back(&stand_in(launch));
  }

 private:
  const Function& stand_in(const RecordedLaunch& launch) {
    Module& module = stand_ins_.emplace_back();
    if (launch.gpu != nullptr) module.arch = launch.gpu->arch();
    Function& kernel = module.functions.emplace_back();
    kernel.name = launch.kernel.empty() ? Name("(unnamed)") : launch.kernel;
    kernel.kind = FunctionKind::kernel;
    kernel.module = &module;
    kernel.bounds.known = true;
    const DriverFigures& figures = launch.figures;
    if (figures.registers == 0) return kernel;
    kernel.registers = Figure::exact(figures.registers);
    kernel.static_shared = Figure::exact(figures.static_shared);
    kernel.stack = Figure::exact(figures.local);
    if (launch.gpu != nullptr && figures.max_threads != 0 &&
        figures.max_threads < max_threads_for(*launch.gpu->limits, figures.registers))
      kernel.bounds.max_threads = figures.max_threads;
    return kernel;
  }

  std::deque<Module>& stand_ins_;
  std::unordered_map<Name, std::vector<const Function*>> by_name_;
};

std::optional<Verdict> judge_missing_code(const RecordedLaunch& launch, const Program& files) {
  if (launch.error.code != no_binary.code || launch.gpu == nullptr) return std::nullopt;
  const Selection selection = select(files, {{launch.gpu}});
  for (const MissingCode& code : selection.missing) {
    if (code.kernel->name == launch.kernel) return judge(code, launch.launch);
  }
  return std::nullopt;
}

// For what only the running program shows.
Limit unforeseen(const RecordedLaunch& launch, const DriverError& error) {
  Limit limit{"driver", Outcome::fails, &error};
  const int allowed = launch.figures.max_dynamic_shared;
  if (is_fault(error.code)) {
    limit.lines = {"an earlier kernel faulted, and every later call in that process fails with its error"};
    limit.next_step = "compute-sanitizer names the kernel and the line.";
  } else if (launch.figures.max_threads != 0 && launch.launch.dynamic_shared > allowed) {
    limit.name = "shared";
    limit.lines = {formatted("{} dynamic bytes, where the program set the kernel's limit to {}",
                             grouped(launch.launch.dynamic_shared), grouped(allowed))};
    limit.next_step = "Give cudaFuncAttributeMaxDynamicSharedMemorySize the largest size that is launched.";
  } else if (error.code == out_of_memory.code) {
    limit.lines = {"the GPU had too little free memory for the stack of every thread that fits on it"};
  } else if (error.code == no_binary.code) {
    limit.lines = {"the program has no code for this GPU"};
    limit.next_step = "`kernfit check` on the file that holds the kernel says what it is built for.";
  } else {
    limit.lines = {"no limit of the kernel or the GPU explains it: check the stream and the arguments"};
  }
  return limit;
}

// The driver's answer stands, and the analysis gives the reason.
Verdict explain_failure(const RecordedLaunch& launch, const Row& row, const Program& files,
                        const DriverError& error) {
  Verdict verdict = judge_missing_code(launch, files).value_or(judge(row, launch.launch));
  if (is_fault(error.code) || row.function->registers.certainty == Certainty::unknown)
    std::erase_if(verdict.limits, [](const Limit& limit) { return limit.outcome != Outcome::fails; });
  if (verdict.outcome != Outcome::fails || is_fault(error.code))
    verdict.limits.insert(verdict.limits.begin(), unforeseen(launch, error));
  verdict.outcome = Outcome::fails;
  verdict.error = &error;
  verdict.blocks_per_sm = 0;
  verdict.headline = formatted("{} ({})", error.text, error.code);
  return verdict;
}

template <class Item>
void sort_hottest_first(std::vector<Item>& items) {
  std::ranges::stable_sort(items, std::greater(), [](const Item& item) {
    return std::pair(item.tally.nanoseconds, item.tally.count);
  });
}

KernelProfile kernel_profile(const Row& row, const std::map<Launch, Tally>& shapes) {
  KernelProfile kernel{row};
  for (const auto& [launch, tally] : shapes) {
    ShapeProfile& shape = kernel.shapes.emplace_back(ShapeProfile{launch, tally});
    kernel.tally.add(tally);
    if (row.gpu == nullptr || !row.function->registers.known()) continue;
    shape.occupancy = occupancy_at(*row.gpu->limits, usage_of(*row.function, launch.dynamic_shared),
                                   static_cast<int>(launch.block.count()));
  }
  sort_hottest_first(kernel.shapes);
  kernel.row.occupancy = kernel.shapes.front().occupancy;
  return kernel;
}

}  // namespace

Profile profile_of(const Recording& recording, const Program& loaded, const Program& files,
                   const Patterns& kernels) {
  Profile profile{.findings = recording.findings, .ending = recording.ending};
  Kernels known(loaded, profile.stand_ins);
  std::map<std::tuple<std::string_view, const Function*, const Gpu*>, std::map<Launch, Tally>> shapes;
  for (const RecordedLaunch& launch : recording.launches) {
    const Function& kernel = known.of(launch);
    if (const RecordedError& error = launch.error; error.code != 0) {
      const DriverError& kept = profile.errors.emplace_back(DriverError{error.code, error.name, error.text});
      profile.failures.push_back(
          {explain_failure(launch, make_row(kernel, launch.gpu), files, kept), launch.tally.count});
      continue;
    }
    profile.tally.add(launch.tally);
    if (matches_any(kernels, kernel.name))
      shapes[{kernel.name.mangled(), &kernel, launch.gpu}][launch.launch].add(launch.tally);
  }
  for (const auto& [key, launches] : shapes)
    profile.kernels.push_back(kernel_profile(make_row(*std::get<1>(key), std::get<2>(key)), launches));
  sort_hottest_first(profile.kernels);
  return profile;
}

}  // namespace kernfit

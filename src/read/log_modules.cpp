#include "read/log_modules.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <map>
#include <utility>

#include "support/format.h"

namespace kernfit {
namespace {

// From sm_90 on, a kernel's parameters start no lower than this in their bank.
constexpr int64_t sm90_parameter_start = 528;

// The architecture that some kernels share, if they do.
struct SharedArch {
  Arch arch;
  bool mixed = false;

  void add(Arch other) {
    mixed |= arch.known() && other != arch;
    arch = other;
  }
  Arch only() const { return mixed ? Arch() : arch; }
};

// What a run's records say together.
struct RunSummary {
  SharedArch kernels;
  size_t records = 0;
  bool has_device_function = false;
  bool has_device_frame = false;
  bool has_undetermined_stack = false;
  bool has_laid_out_stack = false;  // cuobjdump prints STACK:0 throughout for code that awaits its link.
};

void add_doubt(Function& function, std::string_view doubt) {
  function.doubt += (function.doubt.empty() ? "" : "; ") + std::string(doubt);
}

// What the log leaves open about the system's share in a figure: nothing where it is surely included.
std::string_view open_about_reserve(const LogRecord& record, bool laid_out) {
  if (!record.arch.known()) return "its architecture";
  if (record.stage == LogStage::dump) return laid_out ? "" : "whether the code is linked";
  return record.arch.sm == 90 ? "" : "whether this linker counts the system's share";
}

// Takes the system's share out of what nvlink or cuobjdump printed.
void remove_shared_reserve(const LogRecord& record, bool laid_out, Function& kernel) {
  const Figure bank = record.usage.parameter_bank;
  const bool before_sm90 = bank.known() && bank.value < sm90_parameter_start;
  const int64_t reserve = linker_shared_reserve(record.arch.known() ? record.arch.sm : before_sm90 ? 0 : 90);
  // From sm_100 on, nvlink prints neither the parameter bank nor the share.
  const bool left_out =
      record.stage == LogStage::link && record.arch.sm != 90 && !bank.known() && !record.usage.cut;
  if (reserve == 0 || left_out || kernel.static_shared.value < reserve) return;
  kernel.static_shared.value -= reserve;
  const std::string_view open = open_about_reserve(record, laid_out);
  if (open.empty()) return;
  kernel.static_shared.weaken(Certainty::lower_bound);
  add_doubt(kernel, formatted("its static shared memory is {} or {} bytes, since the log does not say {}",
                              grouped(kernel.static_shared.value), grouped(record.usage.shared.value), open));
}

Function to_function(LogRecord& record, const RunSummary& run) {
  const LogUsage& usage = record.usage;
  Function function{.name = record.name,
                    .kind = record.kind,
                    .finality = Finality::unknown,
                    .unbounded = record.stack_undetermined ? Unbounded::reported : Unbounded::no,
                    .registers = usage.registers,
                    .compiled_registers = record.compiled_registers,
                    .frame = record.frame.size,
                    .stack = usage.stack,
                    .spill_stores = record.frame.spill_stores,
                    .spill_loads = record.frame.spill_loads,
                    .static_shared = usage.shared,
                    .parameters = record.parameters,
                    .barriers = usage.barriers,
                    .bounds = {.register_cap = record.register_cap},
                    .doubt = std::move(record.doubt)};
  if (usage.parameter_bank.known() && !usage.cut)
    function.constant = Figure::exact(usage.parameter_bank.value + usage.other_banks);
  if (record.stage == LogStage::compile) function.compiled_registers = usage.registers;
  // A log shows no calls, so a frame is the whole stack only where nothing that it could call has one.
  const bool may_go_deeper =
      record.stage != LogStage::compile || !function.is_kernel() || run.has_device_frame || usage.cut;
  if (!function.stack.known() && function.frame.known() && may_go_deeper)
    function.stack = Figure::at_least(function.frame.value);

  if (record.stage == LogStage::link) {
    if (usage.registers.is_exact()) function.finality = Finality::final;
    remove_shared_reserve(record, true, function);
  } else if (record.stage == LogStage::dump && function.is_kernel()) {
    // A whole-program build lists no device functions, and prints a recursive stack as if it were bounded.
    if (run.has_laid_out_stack && run.has_device_function) function.finality = Finality::final;
    if (function.finality != Finality::final) function.stack.weaken(Certainty::lower_bound);
    remove_shared_reserve(record, run.has_laid_out_stack, function);
  } else if (record.stage == LogStage::dump) {
    // These zeros are placeholders.
    function.stack = function.static_shared = {};
    if (function.registers.value == 0) function.registers = {};
  }
  return function;
}

// ptxas lists the callees of a whole-program build under each kernel that embeds them.
void embed_callees(Module& module) {
  Function* kernel = nullptr;
  for (Function& function : module.functions) {
    if (function.is_kernel()) kernel = &function;
    if (function.kind != FunctionKind::device || kernel == nullptr) continue;
    function.within = kernel->name;
    kernel->calls.push_back(
        {function.name, CallKind::direct, static_cast<int>(&function - module.functions.data())});
  }
}

// Tells apart the rows of a kernel that the log has more than once.
void number_repeats(std::vector<Module>& modules) {
  llvm::DenseMap<std::pair<size_t, size_t>, int> seen;
  for (Module& module : modules) {
    const size_t build = std::hash<std::string>()(module.place.input + module.arch.name());
    int repeat = 0;
    for (const Function& function : module.functions) {
      if (function.is_kernel()) repeat = std::max(repeat, ++seen[{function.name.hash(), build}]);
    }
    if (repeat > 1) append(module.place.input, " #{}", repeat);
  }
}

}  // namespace

std::vector<Module> make_log_modules(LogContents& contents, const Place& place) {
  std::vector<RunSummary> summaries(contents.runs.size());
  std::vector<SharedArch> stream_archs(contents.interleaved.size());
  for (const LogRecord& record : contents.records) {
    RunSummary& run = summaries[record.run];
    ++run.records;
    if (record.kind == FunctionKind::device) {
      run.has_device_function = true;
      run.has_device_frame |= !record.frame.size.known() || record.frame.size.value > 0;
    } else if (record.arch.known()) {
      run.kernels.add(record.arch);
      stream_archs[contents.runs[record.run].stream].add(record.arch);
    }
    run.has_undetermined_stack |= record.stack_undetermined;
    run.has_laid_out_stack |= record.usage.stack.value > 0 || record.stack_undetermined;
  }

  std::vector<Module> modules;
  std::vector<bool> embeds;
  std::map<std::pair<uint32_t, Arch>, size_t> module_of;
  // Each record is freed as its row is made.
  for (; !contents.records.empty(); contents.records.pop_front()) {
    LogRecord& record = contents.records.front();
    if (record.name.empty()) continue;
    const LogRun& run = contents.runs[record.run];
    RunSummary& summary = summaries[record.run];
    // Among mixed lines, neighbours need not come from the same run.
    const bool in_order = !contents.interleaved[run.stream];
    summary.has_device_frame |= !in_order;
    if (record.kind == FunctionKind::device && record.stage == LogStage::compile)
      record.arch = (in_order ? summary.kernels : stream_archs[run.stream]).only();
    const auto [found, added] = module_of.try_emplace({record.run, record.arch}, modules.size());
    if (added) {
      Module& module =
          modules.emplace_back(Module{.place = place, .arch = record.arch, .origin = Origin::log});
      if (!run.project.empty()) append(module.place.input, " ({}, {})", run.project, run.configuration);
      if (in_order) module.user_constant = run.user_constant;
      module.functions.reserve(std::exchange(summary.records, 0));
      // An embedded callee keeps its data in its kernel's frame, unless it recurses, which older toolkits
      // report.
      const bool separate = run.separate_functions ||
                            (!run.timed && summary.has_device_frame && !summary.has_undetermined_stack);
      embeds.push_back(in_order && !separate && record.stage == LogStage::compile);
    }
    modules[found->second].functions.push_back(to_function(record, summary));
  }
  for (size_t i = 0; i < modules.size(); ++i) {
    if (embeds[i]) embed_callees(modules[i]);
  }
  number_repeats(modules);
  return modules;
}

}  // namespace kernfit

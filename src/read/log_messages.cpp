#include "read/log_messages.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Keeps the output short, and memory constant.
constexpr size_t most_findings_of_a_kind = 10;

// The named groups of `pattern` fill the braces of `message`. "kernel", "function" and "callee" are symbols,
// "why" is text, and the rest are numbers.
struct Form {
  const char* code;
  std::string_view key;  // Spares most lines the pattern.
  const char* pattern;
  const char* message;
  const char* next_step;
};

constexpr auto forms = std::to_array<Form>({
    {"shared_too_large", "too much shared",
     R"(function '(?P<kernel>[^']+)' uses too much shared data \((?P<used>\w+) bytes.*, (?P<limit>\w+) max)",
     "{kernel} declares {used} bytes of static shared memory, where {limit} is the most",
     "Shrink its __shared__ arrays, or make them dynamic (extern __shared__) and raise the kernel's limit "
     "with "
     "cudaFuncSetAttribute."},
    {"shared_too_large", "out of resource: shared",
     R"(Required: (?P<used>\d+), Hardware limit: (?P<limit>\d+))",
     "A Triton kernel needs {used} bytes of shared memory, where its GPU has {limit}",
     "Lower num_stages or the BLOCK sizes. Give kernfit Triton's cache folder to see each variant's need."},
    {"launch_too_large", "out of resource: ",
     R"(resource: (?P<why>[a-z ]+), Required: (?P<used>\d+), Hardware limit: (?P<limit>\d+))",
     "A Triton kernel asks for too much ({why}): {used}, where {limit} is the most",
     "Lower num_warps or the BLOCK sizes."},
    {"local_too_large", "too much local",
     R"(function '(?P<kernel>[^']+)' uses too much local data \((?P<used>\w+) bytes.*, (?P<limit>\w+) max)",
     "{kernel} needs {used} bytes of local memory a thread, where {limit} is the most",
     "Move the large local arrays to global memory."},
    {"constant_too_large", "too much constant",
     R"(function '(?P<kernel>[^']+)' uses too much constant data \(bank \d+, (?P<used>\w+) bytes, (?P<limit>\w+) max)",
     "{kernel} needs {used} bytes in a constant bank, where {limit} is the most",
     "Move the large tables to global memory."},
    {"constant_too_large", "global constant",
     R"(too much global constant data \((?P<used>\w+) bytes, (?P<limit>\w+) max)",
     "A file declares {used} bytes of __constant__ data, where {limit} is the most",
     "Move the large tables to __device__ memory."},
    {"constant_too_large", "Const space overflowed", "", "A file declares more __constant__ data than fits",
     "Move the large tables to __device__ memory."},
    {"constant_too_large", "compiler-generated constants", R"(function '(?P<kernel>[^']+)')",
     "{kernel} has more compiler-generated constants than fit",
     "Compile it with -Xptxas --disable-optimizer-constants."},
    {"params_too_large", "too much parameter",
     R"(function '(?P<kernel>[^']+)' uses too much parameter space \((?P<used>\w+) bytes, (?P<limit>\w+) max)",
     "{kernel} takes {used} bytes of parameters, where {limit} is the most",
     "Pass the large arguments through a pointer to device memory."},
    {"params_too_large", "bytes required",
     R"(space overflowed \((?P<used>\d+) bytes required, max (?P<limit>\d+) bytes allowed\) in function (?P<kernel>\S+))",
     "{kernel} takes {used} bytes of parameters, where {limit} is the most",
     "Pass the large arguments through a pointer to device memory."},
    {"params_too_large", "parameter space overflowed",
     R"(overflowed \((?P<limit>\d+) bytes max\) in function (?P<kernel>\S+))",
     "{kernel} takes more than the {limit} bytes of parameters that are allowed",
     "Pass the large arguments through a pointer to device memory."},
    {"callee_regcount", "max regcount",
     R"(function '(?P<kernel>[^']+)' with max regcount of (?P<limit>\d+) calls function '(?P<callee>[^']+)' with regcount of (?P<used>\d+))",
     "{kernel} is capped at {limit} registers, but calls {callee}, which needs {used}",
     "Compile the callee's file with -Xptxas --device-function-maxrregcount={limit}, or loosen the kernel's "
     "__launch_bounds__ or "
     "cap."},
    {"stack_undetermined", "statically determined", R"(entry function '(?P<kernel>[^']+)')",
     "The compiler cannot bound the stack of {kernel}",
     "Look for recursion, alloca or calls through pointers. It launches, but faults past the stack limit, "
     "which "
     "cudaDeviceSetLimit raises."},
    {"stack_too_large", "stack but limited",
     R"('(?P<function>[^']+)' uses (?P<used>\d+) bytes stack but limited to (?P<limit>\d+))",
     "{function} needs {used} bytes of stack, where {limit} is the most",
     "Move the large local arrays to global memory."},
    {"spills", "Registers are spilled",
     R"(function '(?P<function>[^']+)', (?P<stores>\d+) bytes spill stores, (?P<loads>\d+) bytes spill loads)",
     "{function} spills registers: {stores} bytes of stores and {loads} of loads",
     "Allow it more registers or keep fewer values live. -Xptxas -warn-spills asks for this message."},
    {"local_memory", "Local memory used",
     R"(function '(?P<function>[^']+)', size of stack frame: (?P<frame>\d+) bytes)",
     "{function} has a stack frame of {frame} bytes in local memory",
     "Look for local arrays that are indexed at run time, and for spills."},
    {"min_blocks_ignored", "minnctapersm", R"(threads per SM for entry (?P<kernel>\S+) is out of range)",
     "The __launch_bounds__ of {kernel} ask for more threads than an SM holds, so their block count is "
     "ignored",
     "Lower the second argument of __launch_bounds__ for this architecture."},
    {"register_cap_raised", "to lower bound",
     R"(register count of (?P<used>\d+) to lower bound of (?P<limit>\d+))",
     "A cap of {used} registers is below the least that ptxas allows, so it uses {limit}",
     "Ask for {limit} or more."},
    {"register_cap_overridden", "Overriding global",
     R"(maxrregcount (?P<limit>\d+) with entry-specific value (?P<used>\d+))",
     "A kernel's __launch_bounds__ replace -maxrregcount={limit} with a cap of {used}", ""},
    {"register_cap_overridden", "Overriding maximum", R"(for '(?P<kernel>[^']+)' with +(?P<limit>\d+) of)",
     "-maxrregcount caps {kernel} at {limit} registers", ""},
    {"register_cap_ignored", "Too big maxrregcount", R"(specified (?P<limit>\d+))",
     "-maxrregcount={limit} is more than a thread can have, so it is ignored", "Lower it, or leave it out."},
    {"too_few_registers", "Register allocation failed", R"(register count of '(?P<limit>\d+)')",
     "A function cannot be compiled with only {limit} registers",
     "Raise -maxrregcount, or loosen __launch_bounds__."},
    {"too_few_registers", "Insufficient registers",
     R"(registers \((?P<limit>\d+)\).* in function (?P<function>\S+)\. .* target of (?P<used>\d+))",
     "{function} is capped at {limit} registers, but one of its instructions needs {used}",
     "Raise -maxrregcount, or loosen __launch_bounds__."},
    {"setmaxnreg_ignored", "'setmaxnreg' ignored", R"(ignored;? (?P<why>[^.]+))",
     "ptxas ignores setmaxnreg, so warps keep the registers that they start with ({why})",
     "Give the kernel __launch_bounds__, inline what it calls, and build it without -rdc and -G."},
    {"wgmma_serialized", "are serialized",
     R"(serialized due to (?P<why>.+?) (?:in|for) (?:the )?function '(?P<function>[^']+)')",
     "The wgmma instructions of {function} run one at a time, due to {why}",
     "Keep calls and other uses of the accumulators out of the span between a wgmma and its wait."},
    {"conflicting_bounds", ".maxntid and .reqntid", "",
     "A kernel declares both a largest and a required block size", "Keep only one of the two."},
});

const RE2& pattern_of(const Form& form) {
  static const auto& patterns = *[] {
    auto* compiled = new std::deque<RE2>;
    for (const Form& each : forms) compiled->emplace_back(each.pattern, RE2::Latin1);
    return compiled;
  }();
  return patterns[static_cast<size_t>(&form - forms.data())];
}

using Captures = std::map<std::string, std::string_view, std::less<>>;

std::optional<Captures> match(const Form& form, std::string_view text) {
  if (!contains(text, form.key)) return std::nullopt;
  const RE2& pattern = pattern_of(form);
  std::array<re2::StringPiece, 5> groups;
  if (!pattern.Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED, groups.data(),
                     groups.size()))
    return std::nullopt;
  Captures captures;
  for (const auto& [name, index] : pattern.NamedCapturingGroups()) {
    const re2::StringPiece group = groups[static_cast<size_t>(index)];
    captures[name] = {group.data(), group.size()};
  }
  return captures;
}

Figure number_in(std::string_view text) {
  const std::optional<int64_t> number = to_integer(text, 0);
  return number && *number < int64_t{1} << 40 ? Figure::exact(*number) : Figure();
}

std::string filled(std::string text, const Captures& captures) {
  for (const auto& [name, value] : captures) {
    const bool symbol = name == "kernel" || name == "function" || name == "callee";
    const Figure number = number_in(value);
    text = replaced(text, formatted("{{{}}}", name),
                    symbol           ? Name(value).brief()
                    : number.known() ? grouped(number.value)
                                     : elided(value, 200));
  }
  return text;
}

}  // namespace

LogRecord& LogMessages::mention(Name name, FunctionKind kind, Arch arch) {
  const auto [found, added] = mention_index_.try_emplace(name, mentioned_.size());
  if (added) {
    mentioned_.push_back({.name = name,
                          .arch = arch,
                          .stage = LogStage::message,
                          .kind = kind,
                          .doubt = "the log has only a message about it; -Xptxas -v prints the rest"});
  }
  return mentioned_[found->second];
}

Name LogMessages::read(const ClassifiedLine& line) {
  const Severity severity = line.kind == LineKind::error ? Severity::error
                            : line.kind == LineKind::warning || contains(line.body, "Performance Loss")
                                ? Severity::warning
                                : Severity::note;
  const Arch arch = link_target(line.body);
  for (const Form& form : forms) {
    std::optional<Captures> captures = match(form, line.body);
    if (!captures) continue;
    Finding finding{form.code, severity,
                    filled(form.message, *captures) + (arch.known() ? " on " + arch.name() : "") + '.',
                    filled(form.next_step, *captures)};
    const auto figure = [&](const char* name) { return number_in((*captures)[name]); };
    const Name kernel((*captures)["kernel"]);
    if (const Name name = kernel.empty() ? Name((*captures)["function"]) : kernel; !name.empty()) {
      finding.functions.push_back(name);
      LogRecord& record = mention(name, kernel.empty() ? FunctionKind::unknown : FunctionKind::kernel, arch);
      if (finding.code == "shared_too_large") record.usage.shared = figure("used");
      if (finding.code == "params_too_large") record.parameters = figure("used");
      if (finding.code == "callee_regcount" && figure("limit").value < 1024)
        record.register_cap = static_cast<int>(figure("limit").value);
      if (finding.code == "local_memory") record.frame.size = figure("frame");
      if (finding.code == "spills") record.frame = {record.frame.size, figure("stores"), figure("loads")};
      record.stack_undetermined |= finding.code == "stack_undetermined";
    }
    if (const Name callee((*captures)["callee"]); !callee.empty()) {
      finding.functions.push_back(callee);
      mention(callee, FunctionKind::device, arch).usage.registers = figure("used");
    }
    const bool undetermined = finding.code == "stack_undetermined";
    add(std::move(finding));
    return undetermined ? kernel : Name();
  }
  if (severity == Severity::error && line.tool != LogTool::unnamed && !contains(line.body, "due to errors")) {
    add({"build_error", severity,
         formatted("{} fails: {}", line.tool == LogTool::ptxas ? "ptxas" : "nvlink",
                   elided(line.body, 300))});
  }
  return {};
}

void LogMessages::add(Finding finding) {
  Kind& kind = kinds_[{finding.severity, finding.code}];
  // Each architecture repeats a message, and so does MSBuild's summary.
  if (std::ranges::find(kind.findings, finding.message, &Finding::message) != kind.findings.end()) return;
  if (kind.findings.size() < most_findings_of_a_kind) {
    kind.findings.push_back(std::move(finding));
  } else {
    ++kind.left_out;
  }
}

std::vector<Finding> LogMessages::finish(LogContents& contents) {
  std::unordered_set<Name> listed_names;
  std::unordered_set<Name> shown_unbounded;
  for (const LogRecord& record : contents.records) {
    if (mention_index_.contains(record.name)) listed_names.insert(record.name);
    if (record.stack_undetermined) shown_unbounded.insert(record.name);
  }
  const auto run = static_cast<uint32_t>(contents.runs.size());
  contents.runs.push_back({.stream = static_cast<uint32_t>(contents.interleaved.size())});
  contents.interleaved.push_back(false);
  for (LogRecord& record : mentioned_) {
    if (listed_names.contains(record.name)) continue;
    if (record.stack_undetermined) shown_unbounded.insert(record.name);
    record.run = run;
    contents.records.push_back(std::move(record));
  }

  std::vector<Finding> findings;
  for (auto& [key, kind] : kinds_) {
    // A row that shows an unbounded stack gets its finding from the report.
    std::erase_if(kind.findings, [&](const Finding& finding) {
      return finding.code == "stack_undetermined" && finding.severity != Severity::error &&
             shown_unbounded.contains(finding.functions.front());
    });
    if (kind.left_out > 0 && !kind.findings.empty())
      append(kind.findings.back().message, " The log has {} of this kind.",
             counted(kind.left_out, "more message"));
    std::ranges::move(kind.findings, std::back_inserter(findings));
  }
  return findings;
}

}  // namespace kernfit

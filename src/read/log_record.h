// What a log says, before link figures are matched with compile figures.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/arch.h"
#include "model/function.h"

namespace kernfit {

enum class LogStage : uint8_t {
  compile,  // ptxas
  link,     // nvlink or a JIT linker
  dump,     // cuobjdump
  message,  // Known only from an error or a warning.
};

// The figures of a "Used ..." or "REG:..." line, as printed.
struct LogUsage {
  Figure registers;
  Figure stack;
  Figure shared;
  Figure barriers;
  Figure parameter_bank;
  int64_t other_banks = 0;
  bool cut = false;

  bool operator==(const LogUsage&) const = default;
};

struct LogFrame {
  Figure size;
  Figure spill_stores;
  Figure spill_loads;

  bool operator==(const LogFrame&) const = default;
};

// One appearance of a function.
struct LogRecord {
  Name name;  // Empty where it is cut off, or where another record stands for this one.
  Arch arch;
  LogStage stage = LogStage::compile;
  FunctionKind kind = FunctionKind::kernel;
  bool stack_undetermined = false;
  uint32_t run = 0;
  std::optional<int> register_cap;
  Figure compiled_registers;
  Figure parameters;
  LogUsage usage;
  LogFrame frame;
  std::string doubt;
};

// One run of a tool for one architecture.
struct LogRun {
  uint32_t stream = 0;
  std::string project;  // These two are as Visual Studio names them.
  std::string configuration;
  Figure user_constant;
  // Its device functions are compiled on their own, as with -rdc or -G, and not into the kernel above them.
  bool separate_functions = false;
  bool timed = false;  // It prints compile times, which show whether that is so.
};

struct LogContents {
  std::deque<LogRecord> records;
  std::vector<LogRun> runs;
  std::vector<bool> interleaved;  // For each stream: whether tools were seen to write to it at once.
  int64_t orphans = 0;            // Lines of figures that belong to no named function.
};

}  // namespace kernfit

// The shapes of single lines. These run on every line of a log, so they scan by hand.
#pragma once

#include "read/log_lines.h"
#include "read/log_record.h"

namespace kernfit {

enum class LineKind : uint8_t {
  other,
  info,
  warning,
  error,
  frame,          // "8 bytes stack frame, ..."
  project,        // "ocean, Configuration: Release x64 ------"
  dump_code,      // "Fatbin elf code:"
  dump_ptx,       // "Fatbin ptx code:"
  dump_arch,      // "sm_80"
  dump_start,     // "Resource usage:"
  dump_common,    // "GLOBAL:96 CONSTANT[3]:128"
  dump_function,  // Its name.
  dump_usage,     // "REG:24 STACK:72 ..."
};

enum class LogTool : uint8_t { unnamed, ptxas, nvlink };

struct ClassifiedLine {
  LineKind kind = LineKind::other;
  std::string_view prefix;  // Whatever wrappers put in front.
  std::string_view body;
  LogTool tool = LogTool::unnamed;
};

ClassifiedLine classify(std::string_view line);

// The "2" of MSBuild's "2>", or nothing.
std::string_view msbuild_node(std::string_view line);
// Docker's step "#7", the service of Compose's "web | ", or nothing.
std::string_view container_of(std::string_view prefix);
// From "(target: sm_80)".
Arch link_target(std::string_view text);
// Removes "'NAME'" from the front of `text`. Nothing where the closing quote is missing.
std::optional<std::string_view> consume_quoted(std::string_view& text);
// The number that follows `key`, where something else follows it or the line is whole.
Figure number_after(LogLine line, std::string_view key);

// Takes "24 registers, used 1 barriers, ...".
LogUsage parse_usage(LogLine line);
LogUsage parse_dump_usage(LogLine line);
LogFrame parse_frame(std::string_view text);
// The size of the user's constants in "275 bytes gmem, 256 bytes cmem[3]".
Figure parse_user_constant(std::string_view text);

}  // namespace kernfit

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analyze/report.h"
#include "load/sources.h"
#include "model/launch.h"

namespace kernfit {

enum ExitCode : uint8_t { exit_done = 0, exit_failure_found = 1, exit_error = 2, exit_cannot_tell = 3 };
enum class Format : uint8_t { table, json, csv, markdown };

struct Arguments {
  ExitCode (*command)(const Arguments&) = nullptr;
  std::vector<std::string> inputs;
  SourceOptions sources;
  Scope scope;
  Format format = Format::table;
  std::string output;
  size_t most_rows = 20;
  ReportOptions report;
  Launch launch;
  bool launch_given = false;
  bool live_registers = true;
};

// Nothing where the call only asked for help or the version, which is then printed.
std::optional<Arguments> parse_arguments(std::vector<std::string> words);

ExitCode run_report(const Arguments& arguments);
ExitCode run_check(const Arguments& arguments);
ExitCode run_explain(const Arguments& arguments);
ExitCode run_gpus(const Arguments& arguments);

}  // namespace kernfit

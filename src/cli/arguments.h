// The options that several commands share.
#pragma once

#include "analyze/selection.h"
#include "cli/options.h"
#include "load/sources.h"
#include "model/launch.h"

namespace kernfit {

enum class Format : uint8_t { table, json, csv, markdown, html, sarif };

inline constexpr size_t default_rows = 20;

struct Arguments {
  std::string_view command;
  std::vector<std::string> inputs;
  SourceOptions sources;
  Scope scope;
  Format format = Format::table;
  bool format_given = false;
  bool offers_sarif = false;
  std::string output;
  size_t most_rows = default_rows;  // A page has room for every row, unless --top is given.
  bool rows_given = false;
  Launch launch;
  bool launch_given = false;
  bool shared_given = false;
  std::vector<std::string> program;  // What follows "--", for the commands that start a program.
};

// --gpu, --format and -o.
void declare_output(Options& options, Arguments& arguments);
// --kernel, --top and --all, and the output.
void declare_rows(Options& options, Arguments& arguments);
// Files, sources and -j, and the rows.
void declare_inputs(Options& options, Arguments& arguments);
void declare_launch(Options& options, Arguments& arguments);

// Throws if there is no input, or if its options contradict each other.
void require_inputs(const Arguments& arguments);

}  // namespace kernfit

// What a project asks of its kernels: its kernfit.toml, and the launches that its program really made.
#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "model/gpu.h"
#include "model/launch.h"
#include "model/measure.h"
#include "support/pattern.h"

namespace kernfit {

// What makes `diff` fail. A launch that stops working, or a budget newly broken, always does.
struct Gate {
  PerMeasure<bool> worse = by_default();
  bool needs_comparison = true;  // What cannot be compared does not pass, though it is no failure.
  bool incomparable = false;
  bool added = false;
  bool removed = false;

  static PerMeasure<bool> by_default();
  // Takes the keys of measures, "incomparable", "added", "removed", "default" and "none".
  static Gate parse(const std::vector<std::string>& words);
};

struct KernelRule {
  Patterns patterns;             // None for the defaults.
  std::vector<int> lines;        // Of the patterns.
  bool optional = false;         // Its patterns may match nothing.
  std::vector<const Gpu*> gpus;  // None means all.
  std::optional<Launch> launch;
  Amounts budget{};
  Amounts allowance{};
};

struct SavedLaunch {
  std::string_view unit;  // Of a kernel that is private to its file.
  Launch launch;
};

// By stable name.
using RecordedLaunches = std::unordered_map<Name, std::vector<SavedLaunch>>;

struct Rules {
  std::string path;  // Empty without a kernfit.toml.
  std::vector<const Gpu*> gpus;
  Gate gate;
  KernelRule defaults;
  std::vector<KernelRule> kernels;
  std::vector<std::string> launch_files;
  RecordedLaunches recorded;
};

}  // namespace kernfit

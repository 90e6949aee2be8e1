#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/gpu.h"
#include "model/program.h"

namespace kernfit {

enum class Limiter : uint8_t { none, registers, shared, barriers, block_size, blocks };

constexpr std::string_view to_text(Limiter limiter) {
  switch (limiter) {
    case Limiter::registers: return "registers";
    case Limiter::shared: return "shared";
    case Limiter::barriers: return "barriers";
    case Limiter::block_size: return "block size";
    case Limiter::blocks: return "blocks";
    default: return "";
  }
}

struct Occupancy {
  int block = 0;
  int blocks_per_sm = 0;
  int warps = 0;
  int most_warps = 1;
  Limiter limiter = Limiter::none;

  double fraction() const { return static_cast<double>(warps) / most_warps; }
  int percent() const { return (warps * 100 + most_warps / 2) / most_warps; }
};

// A function on one GPU.
struct Row {
  const Function* function = nullptr;
  const Gpu* gpu = nullptr;  // Null where the architecture or its limits are not known.
  std::optional<int> max_threads;
  std::optional<int> max_threads_by_registers;
  std::optional<Occupancy> occupancy;

  const Module& module() const { return *function->module; }
  // The largest block that nothing known rules out.
  std::optional<int> largest_block() const {
    const std::optional<int> limit = max_threads ? max_threads : max_threads_by_registers;
    const std::optional<Dim3>& required = function->bounds.required_block;
    return limit && required && required->count() < *limit ? static_cast<int>(required->count()) : limit;
  }
  // Whether registers rule out a block that the source allows.
  bool limited_by_registers() const {
    return max_threads_by_registers && !function->bounds.required_block &&
           *max_threads_by_registers < function->bounds.max_threads.value_or(max_block_threads);
  }
  int64_t worst_spill_bytes() const {
    return function->worst_spiller == nullptr ? 0 : function->worst_spiller->spill_bytes();
  }
};

// The number of each function that is not the first of its name in its input.
using Copies = std::unordered_map<const Function*, int>;

struct Report {
  std::vector<Row> rows;
  std::vector<Finding> findings;
  const Program* program = nullptr;
  bool narrowed = false;  // Some of a kernel's architectures may be left out.
  Copies copies;          // Only for a report that is saved.
};

}  // namespace kernfit

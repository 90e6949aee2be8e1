// What kernfit, the probe and the worker tell each other. It all passes through files in one folder, so the
// GPU may be on another machine that shares that folder.
#pragma once

#include <cstdint>

#include "probe/wire.h"

namespace kernfit::protocol {

inline constexpr const char* folder_variable = "KERNFIT_PROBE_FOLDER";
inline constexpr const char* cupti_variable = "KERNFIT_CUPTI";
inline constexpr const char* probe_file = "libkernfit_probe.so";
inline constexpr const char* worker_file = "kernfit-worker";

// kernfit writes these three.
inline constexpr const char* request_file = "request";
inline constexpr const char* trials_file = "trials";
inline constexpr const char* stay_file = "stay";  // While it exists, the worker waits for more trials.
// The worker renames the trials to this, and removes it once all are answered.
inline constexpr const char* taken_file = "taken";

// The worker appends to this one.
inline constexpr const char* answers_file = "answers";
// Each probed process appends to a journal, replaces its totals from time to time, and fills a store.
inline constexpr const char* journal_suffix = ".journal";
inline constexpr const char* totals_suffix = ".totals";
inline constexpr const char* store_suffix = ".store";

using Extent = std::array<uint32_t, 3>;

struct Shape {
  Extent grid{};
  Extent block{};
  Extent cluster{};  // Zeros without one.
  uint32_t dynamic_shared = 0;
  bool cooperative = false;
  KERNFIT_FIELDS(grid, block, cluster, dynamic_shared, cooperative)
  auto operator<=>(const Shape&) const = default;
};

struct Call {
  std::string kernel;
  int device = 0;
  Shape shape;
  KERNFIT_FIELDS(kernel, device, shape)
  bool operator==(const Call&) const = default;
  bool operator<(const Call& other) const { return fields() < other.fields(); }
};

// What the driver says of a kernel. No registers means that it said nothing.
struct Attributes {
  int registers = 0;
  int static_shared = 0;
  int local = 0;
  int max_threads = 0;
  int max_dynamic_shared = 0;
  int carveout = -1;
  int non_portable_cluster = 0;
  KERNFIT_FIELDS(registers, static_shared, local, max_threads, max_dynamic_shared, carveout,
                 non_portable_cluster)
};

struct Request {
  static constexpr std::string_view tag = "request";
  std::vector<std::string> library_folders;  // Where CUPTI may be.
  std::vector<std::string> sampled_kernels;  // Bare names.
  uint64_t most_stored_bytes = 0;
  KERNFIT_FIELDS(library_folders, sampled_kernels, most_stored_bytes)
};

// There is no GPU, no CUPTI or no such program, or another profiler is attached.
struct Refusal {
  static constexpr std::string_view tag = "refusal";
  std::string message;
  KERNFIT_FIELDS(message)
};

struct Device {
  static constexpr std::string_view tag = "device";
  int ordinal = 0;
  std::string name;
  int sm = 0;
  int multiprocessors = 0;
  uint64_t memory = 0;
  KERNFIT_FIELDS(ordinal, name, sm, multiprocessors, memory)
};

struct Started {
  static constexpr std::string_view tag = "started";
  std::string program;
  KERNFIT_FIELDS(program)
};

struct Loaded {
  static constexpr std::string_view tag = "loaded";
  std::string cubin;
  KERNFIT_FIELDS(cubin)
};

// The first launch of a shape. It is written at once, so it outlives a crash.
struct Seen {
  static constexpr std::string_view tag = "seen";
  Call call;
  Attributes attributes;
  KERNFIT_FIELDS(call, attributes)
};

struct Ran {
  static constexpr std::string_view tag = "ran";
  Call call;
  Attributes attributes;
  int64_t count = 0;
  int64_t in_graphs = 0;
  int64_t timed = 0;
  int64_t nanoseconds = 0;
  KERNFIT_FIELDS(call, attributes, count, in_graphs, timed, nanoseconds)
};

struct Failed {
  static constexpr std::string_view tag = "failed";
  Call call;
  Attributes attributes;
  int code = 0;
  std::string error_name;
  std::string error_text;
  int64_t count = 0;
  KERNFIT_FIELDS(call, attributes, code, error_name, error_text, count)
};

// Ends the totals.
struct Tally {
  static constexpr std::string_view tag = "tally";
  int64_t dropped = 0;
  bool complete = false;  // The process reached its exit handlers.
  KERNFIT_FIELDS(dropped, complete)
};

inline constexpr uint64_t chunk_bytes = 1 << 20;
inline constexpr int64_t zero_chunk = -1;
// Where each chunk of some memory lies in the store.
using Chunks = std::vector<int64_t>;

// An allocation, or a variable of the kernel's module.
struct Region {
  uint64_t address = 0;
  uint64_t size = 0;
  bool on_host = false;
  std::string variable;
  Chunks before;
  Chunks after;
  KERNFIT_FIELDS(address, size, on_host, variable, before, after)

  bool holds(uint64_t pointer) const { return pointer - address < size; }
};

// One launch, with all that it could reach.
struct Sample {
  static constexpr std::string_view tag = "sample";
  Call call;
  Attributes attributes;
  int64_t launch = 0;  // How many of its size came before.
  int64_t nanoseconds = 0;
  uint64_t stack_limit = 0;
  std::string cubin;
  std::string store;
  std::vector<uint8_t> parameters;
  std::vector<uint32_t> parameter_offsets;
  std::vector<Region> regions;
  KERNFIT_FIELDS(call, attributes, launch, nanoseconds, stack_limit, cubin, store, parameters,
                 parameter_offsets, regions)
};

struct Unsampled {
  static constexpr std::string_view tag = "unsampled";
  std::string kernel;
  std::string why;
  KERNFIT_FIELDS(kernel, why)
};

// What the kernel's signature says that a region holds.
enum class Element : uint8_t { unknown, integer, f16, bf16, f32, f64 };

struct Contender {
  std::string cubin;
  std::string kernel;
  std::vector<std::string> variables;  // Its own name for each region's variable; empty where it has none.
  KERNFIT_FIELDS(cubin, kernel, variables)
};

// Replays one sample with each contender. The first is the yardstick.
struct Trial {
  static constexpr std::string_view tag = "trial";
  Sample sample;
  std::vector<Element> elements;  // For each region.
  std::vector<Contender> contenders;
  // Measures every difference and times every contender to the end, where a first look may skim.
  bool thorough = false;
  int least_rounds = 0;
  int most_rounds = 0;
  double seconds = 0;  // No round past the least begins after this.
  KERNFIT_FIELDS(sample, elements, contenders, thorough, least_rounds, most_rounds, seconds)
};

enum class Fate : uint8_t { ran, refused, faulted, hung };

// How some output stands against what the program's own launch wrote.
struct Difference {
  int64_t elements = 0;  // 0 where every bit is the same.
  double largest = 0;    // Relative; infinite where it is more than a matter of precision.
  bool guessed = false;  // The type of some of it was told from its values.
  KERNFIT_FIELDS(elements, largest, guessed)

  void add(const Difference& other) {
    elements += other.elements;
    largest = std::max(largest, other.largest);
    guessed |= other.guessed;
  }
};

struct Performance {
  Fate fate = Fate::ran;
  std::string error;
  Difference difference;
  bool varies = false;              // Its own runs disagree.
  std::vector<double> nanoseconds;  // One for each round that it took part in.
  KERNFIT_FIELDS(fate, error, difference, varies, nanoseconds)
};

struct Result {
  static constexpr std::string_view tag = "result";
  size_t trial = 0;
  std::string error;  // The sample could not be set up, so there are no performances.
  std::vector<Performance> performances;
  KERNFIT_FIELDS(trial, error, performances)
};

// Launches of one size class stand in for each other.
inline auto size_class(const Shape& shape) {
  int doublings = 0;
  for (double blocks = 1.0 * shape.grid[0] * shape.grid[1] * shape.grid[2]; blocks >= 2; blocks /= 2)
    ++doublings;
  return std::tuple(shape.block, shape.dynamic_shared / 4096, doublings);
}

}  // namespace kernfit::protocol

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/report.h"

namespace kernfit {

// The worst first.
enum class Outcome : uint8_t { fails, unknown, ok };

constexpr std::string_view to_text(Outcome outcome) {
  if (outcome == Outcome::unknown) return "unknown";
  return outcome == Outcome::ok ? "ok" : "fails";
}

struct DriverError {
  int code = 0;  // 0 for a failure that comes before any launch.
  std::string_view name;
  std::string_view text;
};

inline constexpr DriverError invalid_value{1, "CUDA_ERROR_INVALID_VALUE", "invalid argument"};
inline constexpr DriverError out_of_memory{2, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"};
inline constexpr DriverError no_binary{209, "CUDA_ERROR_NO_BINARY_FOR_GPU",
                                       "no kernel image is available for execution on the device"};
inline constexpr DriverError out_of_resources{701, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
                                              "too many resources requested for launch"};
inline constexpr DriverError cooperative_too_large{720, "CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE",
                                                   "too many blocks in cooperative launch"};
inline constexpr DriverError not_supported{801, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"};
inline constexpr DriverError invalid_cluster{912, "CUDA_ERROR_INVALID_CLUSTER_SIZE", "invalid cluster size"};
inline constexpr DriverError link_fails{0, "", "its device link will fail"};

// How a launch stands against one limit.
struct Limit {
  std::string_view name;  // Such as "registers" or "shared".
  Outcome outcome = Outcome::ok;
  const DriverError* error = nullptr;
  std::vector<std::string> lines;
  std::string next_step;
};

struct SourcePlace {
  std::string file;
  int line = 0;
};

struct Verdict {
  Row row;
  Launch launch;
  Outcome outcome = Outcome::ok;
  const DriverError* error = nullptr;  // Of the broken limit that the driver tests first.
  std::string headline;                // The error, the doubt, or the occupancy.
  std::optional<int> blocks_per_sm;
  std::vector<Limit> limits;
  std::vector<Name> register_path;
  bool has_launch = true;  // If not, only its budgets and its code for the GPU were judged.
  std::optional<SourcePlace> source;
};

struct Check {
  std::vector<Verdict> verdicts;
  std::vector<Finding> findings;
  std::vector<std::string> errors;  // Files that could not be read.
};

}  // namespace kernfit

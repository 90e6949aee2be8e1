#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace kernfit {

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  // Saturates, as three sizes of 32 bits can overflow.
  int64_t count() const;
  // "256" or "16,16"
  std::string text() const;
  static Dim3 parse(std::string_view text);

  auto operator<=>(const Dim3&) const = default;
};

struct Launch {
  Dim3 block;
  std::optional<Dim3> grid;
  std::optional<Dim3> cluster;
  int64_t dynamic_shared = 0;
  bool opt_in = false;  // The program raised the kernel's limit on dynamic shared memory.
  bool cooperative = false;
  bool non_portable_cluster = false;

  auto operator<=>(const Launch&) const = default;
};

// "65536", "64K" or "64KiB"
int64_t parse_size(std::string_view text);

}  // namespace kernfit

#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace kernfit {

// A compilation target, such as sm_90a.
struct Arch {
  int sm = 0;       // 0 where the input does not say.
  char suffix = 0;  // 'a' for this GPU alone, 'f' for its family.

  bool known() const { return sm != 0; }
  int major_version() const { return sm / 10; }
  std::string name() const;

  // Takes "sm_90a", "compute_90a" or "lto_90a".
  static std::optional<Arch> parse(std::string_view text);

  auto operator<=>(const Arch&) const = default;
};

// From sm_90 on, the linker counts this much of the system's shared memory in with a kernel's own.
constexpr int64_t linker_shared_reserve(int sm) { return sm >= 90 ? 1024 : 0; }

}  // namespace kernfit

#pragma once

#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "support/name.h"

namespace kernfit {

enum class Keyword : uint8_t { unknown, none, noinline, forceinline };

// What the compiler's front end saw on each device function, after macros and with all its declarations.
class Keywords {
 public:
  // From any thread. A function on which units or architectures disagree becomes unknown.
  void add(Name function, Keyword keyword) {
    const std::scoped_lock lock(mutex_);
    Keyword& known = by_name_.try_emplace(function.stable(), keyword).first->second;
    if (known != keyword) known = Keyword::unknown;
  }

  Keyword of(Name function) const {
    const auto found = by_name_.find(function.stable());
    return found == by_name_.end() ? Keyword::unknown : found->second;
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Name, Keyword> by_name_;
};

}  // namespace kernfit

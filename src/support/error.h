#pragma once

#include <stdexcept>

#include "support/format.h"

namespace kernfit {

// A wrong call or unreadable input. Its message is for the user, and the exit code is 2.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void fail(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
  throw Error(formatted<Args...>(pattern, arguments...));
}

// Runs `work`, and puts the place that `where()` names in front of any error from it.
template <class Where, class Work>
auto at_place(const Where& where, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail("{}: {}", where(), error.what());
  }
}

}  // namespace kernfit

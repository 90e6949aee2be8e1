#pragma once

#include <llvm/Support/Error.h>

#include "support/error.h"

namespace kernfit {

inline void check(llvm::Error error) {
  if (error) throw Error(llvm::toString(std::move(error)));
}

template <class T>
T unwrap(llvm::Expected<T> result) {
  check(result.takeError());
  return std::move(*result);
}

}  // namespace kernfit

#pragma once

#include <cupti.h>

#include <string>
#include <vector>

namespace kernfit::probe {

// The part of CUPTI that is the same in versions 12 and 13.
struct Cupti {
  // Prefers the copy that the program has loaded. Throws a message for the user if there is none.
  explicit Cupti(const std::vector<std::string>& folders);

  // Throws a message for the user.
  void must(CUptiResult result, const char* doing) const;

  decltype(&cuptiGetResultString) result_string = nullptr;
  decltype(&cuptiSubscribe) subscribe = nullptr;
  decltype(&cuptiEnableCallback) enable_callback = nullptr;
  decltype(&cuptiActivityRegisterCallbacks) register_buffers = nullptr;
  decltype(&cuptiActivityEnable) enable_activity = nullptr;
  decltype(&cuptiActivityFlushAll) flush = nullptr;
  decltype(&cuptiActivityGetNextRecord) next_record = nullptr;
  decltype(&cuptiActivityGetNumDroppedRecords) dropped_records = nullptr;
};

}  // namespace kernfit::probe

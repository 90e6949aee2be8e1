#include "toolkit/memo.h"

namespace kernfit {

std::optional<Words> Memo::recall_or(const Words& key, const std::function<Words()>& make) {
  if (!enabled()) {
    make();
    return std::nullopt;
  }
  Entry& entry = [&]() -> Entry& {
    const std::scoped_lock lock(mutex_);
    return entries_[key];
  }();
  const std::scoped_lock lock(entry.mutex);
  if (entry.result) return entry.result;
  Words result = make();
  for (const std::string& field : result) used_ += field.size();
  if (used_ <= limit_) entry.result = std::move(result);
  return std::nullopt;
}

}  // namespace kernfit

#pragma once

#include "support/format.h"

namespace kernfit {

// The sentences that say why a kernel changed.
class CauseList {
 public:
  template <class... Args>
  void add(fmt::format_string<const Args&...> pattern, const Args&... arguments) {
    causes_.push_back(formatted<Args...>(pattern, arguments...));
  }

  // Keeps the first few of those that came after `first` others, and counts the rest.
  void keep_few(size_t first, std::string_view noun) {
    constexpr size_t most_of_a_kind = 3;
    const size_t more = causes_.size() - std::min(causes_.size(), first + most_of_a_kind);
    causes_.resize(causes_.size() - more);
    if (more > 0) add("and {}", counted(static_cast<int64_t>(more), noun));
  }

  void add_few(const std::vector<std::string>& lines, std::string_view noun) {
    causes_.insert(causes_.end(), lines.begin(), lines.end());
    keep_few(causes_.size() - lines.size(), noun);
  }

  size_t cause_count() const { return causes_.size(); }
  std::vector<std::string> take_causes() { return std::move(causes_); }

 private:
  std::vector<std::string> causes_;
};

}  // namespace kernfit

#pragma once

#include <mutex>

#include "probe/protocol.h"

namespace kernfit::probe {

// This process's files in the folder that kernfit reads afterwards.
class Journal {
 public:
  explicit Journal(std::string folder);

  template <class Record>
  void write(const Record& record) {
    append(protocol::line_of(record));
  }
  void replace_totals(std::string_view lines) const;

  std::string path(const std::string& file) const { return folder_ + '/' + file; }
  std::string store_file() const { return stem_ + protocol::store_suffix; }

 private:
  void append(std::string_view line);

  std::string folder_;
  std::string stem_;
  std::mutex mutex_;
};

}  // namespace kernfit::probe

#pragma once

#include <map>
#include <unordered_map>

#include "model/finding.h"
#include "read/log_syntax.h"

namespace kernfit {

// Puts the compilers' errors and warnings about resources into plain words.
class LogMessages {
 public:
  // Returns the kernel, if the message says that its stack cannot be determined.
  Name read(const ClassifiedLine& line);
  // Adds a record for each function that only messages name.
  std::vector<Finding> finish(LogContents& contents);

 private:
  struct Kind {
    std::vector<Finding> findings;
    int64_t left_out = 0;
  };

  void add(Finding finding);
  LogRecord& mention(Name name, FunctionKind kind, Arch arch);

  std::map<std::pair<Severity, std::string>, Kind> kinds_;
  std::vector<LogRecord> mentioned_;
  std::unordered_map<Name, size_t> mention_index_;
};

}  // namespace kernfit

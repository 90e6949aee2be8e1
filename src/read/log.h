#pragma once

#include <map>

#include "model/program.h"
#include "read/log_messages.h"
#include "read/log_stream.h"

namespace kernfit {

// Reads what ptxas, nvlink, the JIT compilers and cuobjdump print, from pieces of any size.
class LogReader {
 public:
  LogReader() : lines_([this](LogLine line) { read_line(line); }) {}
  LogReader(const LogReader&) = delete;
  LogReader& operator=(const LogReader&) = delete;

  void feed(std::string_view bytes) { lines_.feed(bytes); }
  // Nothing where the text says nothing about resources.
  std::optional<Program> finish(Place place);

 private:
  void read_line(LogLine line);
  LogStream& stream_of(std::string_view prefix);

  LogLines lines_;
  LogContents contents_;
  LogMessages messages_;
  std::map<std::string, LogStream> streams_;
  std::string node_;
  std::string stream_key_;
};

}  // namespace kernfit

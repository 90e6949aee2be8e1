#pragma once

#include "read/log_syntax.h"

namespace kernfit {

// Follows the lines that share a prefix, and gives each line of figures to its function. Such lines name
// none, so where several functions could own one, none of them gets it.
class LogStream {
 public:
  explicit LogStream(LogContents& contents);

  // Whether the line is one of those that report figures.
  bool read_info(LogLine line);
  void read_frame(std::string_view text);
  void read_dump(LineKind kind, LogLine line);
  void start_project(std::string_view banner);
  // The tools warn first, and list the kernel afterwards.
  void expect_undetermined_stack(Name kernel, LogStage stage);
  void finish();

 private:
  struct Waiting {
    LogRecord* record = nullptr;
    std::string cut_name;          // What there is of a name without its end.
    bool described = false;        // Its properties line has come, so its figures can be next.
    bool same_name_twice = false;  // That line could be another architecture's.
  };

  // Kernels that wait for their "Used" line.
  struct Queue {
    std::vector<Waiting> waiting;
    std::vector<LogRecord*> rivals;  // Between them, they own `contested`.
    std::vector<LogUsage> contested;
    std::vector<LogRecord*> served;  // Those of this run that got a line with no rival.
  };

  void start_run(Figure user_constant);
  LogRecord& add_record(std::string_view name, LogStage stage, Arch arch);
  void open_kernel(Queue& queue, std::string_view text, LogStage stage);
  void read_properties(LogLine line);
  LogRecord* describe_waiting(std::string_view name);
  void read_usage(Queue& queue, const LogUsage& usage);
  void read_unclaimed_usage(Queue& queue, const LogUsage& usage);
  void settle(Queue& queue);

  LogContents& contents_;
  LogRun next_run_;
  std::optional<uint32_t> run_;  // Made with its first record, so that empty runs take no memory.
  bool run_has_kernel_ = false;
  bool announces_kernels_ = false;  // It has had a "Compiling entry function" line.
  Queue compiled_;
  Queue linked_;
  LogRecord* last_device_function_ = nullptr;
  std::vector<LogRecord*> unframed_;  // Null for one whose frame cannot be told from another's.
  size_t frames_seen_ = 0;
  std::vector<std::pair<Name, LogStage>> undetermined_;
  bool in_dumped_ptx_ = false;
  Arch announced_arch_;
  Arch dump_arch_;
  std::string dump_function_;
};

}  // namespace kernfit

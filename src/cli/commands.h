#pragma once

#include <memory>

#include "cli/arguments.h"

namespace kernfit {

enum ExitCode : uint8_t { exit_done = 0, exit_failure_found = 1, exit_error = 2, exit_cannot_tell = 3 };

// One command: it declares options that fill its members, and runs once they are parsed.
class Command {
 public:
  virtual ~Command() = default;
  virtual void declare(Options& options) = 0;
  virtual int run() = 0;

  Arguments arguments;
};

std::unique_ptr<Command> report_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> explain_command();
std::unique_ptr<Command> whatif_command();
std::unique_ptr<Command> fix_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> tune_command();
std::unique_ptr<Command> gpus_command();
std::unique_ptr<Command> completion_command();

struct CommandInfo {
  std::string name;
  std::string question;
  std::vector<OptionInfo> options;
};
// The default command first.
std::vector<CommandInfo> describe_commands();

// Null where the call only asked for help or the version, which is then printed.
std::unique_ptr<Command> parse_command_line(std::vector<std::string> words);

}  // namespace kernfit

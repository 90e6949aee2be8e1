#include <exception>

#include "cli/io.h"

int main(int argc, char** argv) {
  using namespace kernfit;
  try {
    const std::unique_ptr<Command> command = parse_command_line({argv + 1, argv + argc});
    return command ? command->run() : exit_done;
  } catch (const std::exception& error) {
    print_error(error.what());
    return exit_error;
  }
}

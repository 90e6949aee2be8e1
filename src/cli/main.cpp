#include <cstdlib>
#include <exception>

#include "cli/io.h"

#ifdef __GLIBC__
#include <unistd.h>

// LLVM names temporary files with this. glibc has it only from 2.36, which would rule out Ubuntu 22.04.
extern "C" uint32_t arc4random() noexcept {
  uint32_t random = 0;
  if (getentropy(&random, sizeof random) != 0) std::abort();
  return random;
}
#endif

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

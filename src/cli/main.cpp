#include <exception>

#include "cli/io.h"

int main(int argc, char** argv) {
  using namespace kernfit;
  try {
    const std::optional<Arguments> arguments = parse_arguments({argv + 1, argv + argc});
    return arguments ? arguments->command(*arguments) : exit_done;
  } catch (const std::exception& error) {
    print_error(error.what());
    return exit_error;
  }
}

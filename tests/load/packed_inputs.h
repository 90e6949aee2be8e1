#pragma once

#include "harness/workshop.h"
#include "support/format.h"

namespace kernfit {

// For tests that pack one example kernel into other kinds of file.
class PackedInputs : public Workshop {
 protected:
  // `form` is "-cubin", "-fatbin" or "-c".
  static void compile(const std::string& form, const std::string& output) {
    tool(formatted("nvcc -arch=sm_86 -DHELPER=__noinline__ {} @examples/local_table.cu -o {}", form, output));
  }

  // One line for each function.
  static Words figures_in(const Words& inputs) {
    Words lines;
    const Program program = load_linked(inputs);
    for (const Module& module : program.modules) {
      for (const Function& function : module.functions) {
        if (function.superseded) continue;
        lines.push_back(formatted("{} {} registers={} stack={} shared={} code={}", function.name.bare(),
                                  module.arch.name(), function.registers.value, function.stack.value,
                                  function.static_shared.value, function.code_size.value));
      }
    }
    return lines;
  }

  static void expect_ran(const std::string& arguments, int exit_code, const Words& in_output,
                         const std::string& in_errors = "") {
    const Ran ran = kernfit(arguments);
    EXPECT_EQ(ran.exit_code, exit_code) << arguments << '\n' << ran.out << ran.err;
    for (const std::string& text : in_output) EXPECT_THAT(ran.out, testing::HasSubstr(text)) << arguments;
    EXPECT_THAT(ran.err, testing::HasSubstr(in_errors)) << arguments;
    EXPECT_EQ(ran.err.empty(), in_errors.empty()) << arguments << '\n' << ran.err;
  }
};

}  // namespace kernfit

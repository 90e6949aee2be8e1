#include "cli/io.h"

#include <llvm/Support/Process.h>
#ifndef _WIN32
#include <sys/ioctl.h>
#endif

#include <algorithm>

#include "analyze/link.h"
#include "load/sources.h"
#include "render/page.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

Terminal standard_output_terminal() {
  using llvm::sys::Process;
  Terminal terminal{
      .width = static_cast<size_t>(std::max<int64_t>(to_integer(environment("COLUMNS")).value_or(0), 0)),
      .colour = Process::StandardOutHasColors() && environment("NO_COLOR").empty()};
  if (terminal.width == 0) terminal.width = Process::StandardOutColumns();
#ifndef _WIN32
  // LLVM asks only the environment on POSIX systems.
  if (winsize size{}; terminal.width == 0 && ioctl(1, TIOCGWINSZ, &size) == 0) terminal.width = size.ws_col;
#endif
  return terminal;
}

bool writes_to_file(const Arguments& arguments) {
  return !arguments.output.empty() && arguments.output != "-";
}

// A program's arguments are left out, as pages get passed around.
std::string subject_of(const Arguments& arguments) {
  std::vector<std::string> names = arguments.inputs;
  if (!arguments.sources.project.empty()) names.push_back(arguments.sources.project);
  if (!arguments.program.empty()) names.push_back(arguments.program.front());
  return listed(names);
}

}  // namespace

std::string read_source(std::string_view path) { return read_file_if_there(path).value_or(""); }

std::function<void(size_t, size_t)> progress_line(const char* activity, const char* things) {
  if (!llvm::sys::Process::StandardErrIsDisplayed() || environment("TERM") == "dumb") return {};
  return [=](size_t done, size_t total) {
    write_standard_error(done == total ? "\r\033[K"
                                       : formatted("\r{}: {} of {} {}", activity, done, total, things));
  };
}

bool is_piped(const std::string& input) {
  std::error_code error;
  return input == "-" || fs::is_other(input, error);
}

LoadOptions load_options(const Arguments& arguments, CubinOptions cubin) {
  // A pipe cannot be read a second time, so nothing in it is skipped by name.
  const bool piped = std::ranges::any_of(arguments.inputs, is_piped);
  LoadOptions options{.kernels = piped ? Patterns() : arguments.scope.kernels, .cubin = cubin};
  for (const Gpu* gpu : arguments.scope.gpus) options.gpus.push_back(gpu->arch());
  return options;
}

const Program* load_program(const Arguments& arguments, CubinOptions cubin) {
  require_inputs(arguments);
  LoadOptions options = load_options(arguments, cubin);
  SourceOptions sources = arguments.sources;
  sources.progress = progress_line("Compiling device code", "files");
  static auto& program = *new Program;
  program = load_with_sources(arguments.inputs, sources, options);
  if (unmatched_pattern(program, options.kernels) != nullptr) {
    // The names that were skipped are needed after all, to suggest one.
    options.kernels.clear();
    program = load_with_sources(arguments.inputs, sources, options);
  }
  for (const std::string& error : program.errors) print_error(error);
  if (!program.has_cuda()) {
    if (!program.errors.empty()) return nullptr;
    if (arguments.inputs.empty()) fail("{}: no CUDA code found", sources.project);
    fail(
        "{}: no CUDA code found. Give the object, library or program that holds the kernels; `ldd` lists "
        "those that a program loads",
        listed(arguments.inputs));
  }
  require_matches(program, arguments.scope.kernels);
  link(program);
  return &program;
}

void write_result(const Arguments& arguments, const std::function<void(const Sink&)>& produce) {
  if (!writes_to_file(arguments)) return produce(write_standard_output);
  std::vector<std::string> inputs = arguments.inputs;
  inputs.push_back(arguments.sources.project);
  for (const std::string& input : inputs) {
    if (std::error_code error; fs::equivalent(input, arguments.output, error))
      fail("{}: -o would overwrite this input", input);
  }
  write_file(arguments.output, produce);
}

void print_result(const Arguments& arguments, const RecordList& records,
                  const std::function<Document()>& document, const std::function<void(Page&)>& fill_page) {
  write_result(arguments, [&](const Sink& sink) {
    switch (arguments.format) {
      case Format::json: write_json(records, sink); break;
      case Format::csv: write_csv(records, sink); break;
      case Format::markdown: sink(to_markdown(document())); break;
      case Format::html: {
        Page page;
        fill_page ? fill_page(page) : page.show(document());
        page.write(arguments.command, subject_of(arguments), sink);
        break;
      }
      case Format::sarif:  // The commands that offer it write it themselves.
      case Format::table:
        sink(to_terminal(document(), writes_to_file(arguments) ? Terminal() : standard_output_terminal()));
        break;
    }
  });
}

void print_error(std::string_view message) {
  // A compiler's errors take several lines.
  std::string text;
  for (const std::string_view line : split(trimmed(message), '\n'))
    append(text, "{}{}\n", text.empty() ? "kernfit: " : "  ", printable(line));
  write_standard_error(text);
}

}  // namespace kernfit

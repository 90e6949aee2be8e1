#include "harness/workshop.h"

#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Program.h>

#include <cstdlib>

#include "analyze/link.h"
#include "load/load.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

Words words_of(const std::string& arguments) {
  Words words;
  for (std::string_view word : split(arguments, ' ')) {
    if (!word.empty())
      words.push_back(consume(word, "@") ? project_file(std::string(word)) : std::string(word));
  }
  return words;
}

}  // namespace

std::string project_file(const std::string& relative) { return KERNFIT_ROOT "/" + relative; }

std::vector<CsvRow> read_csv(const std::string& path) {
  const std::string text = read_file(path);
  const std::vector<std::string_view> lines = split(trimmed(text), '\n');
  const std::vector<std::string_view> titles = split(lines[0], ',');
  std::vector<CsvRow> rows(lines.size() - 1);
  for (size_t line = 1; line < lines.size(); ++line) {
    const std::vector<std::string_view> cells = split(lines[line], ',');
    for (size_t i = 0; i < titles.size(); ++i) rows[line - 1][std::string(titles[i])] = cells.at(i);
  }
  return rows;
}

Program load_linked(const Words& inputs) {
  Program program = load_inputs(inputs, {});
  if (!program.errors.empty()) throw Error(program.errors.front());
  link(program);
  return program;
}

const Function& function_in(const Program& program, std::string_view name, std::string_view within) {
  for (const Module& module : program.modules) {
    for (const Function& function : module.functions) {
      if (!function.superseded && function.name.bare() == name && function.within.bare() == within)
        return function;
    }
  }
  fail("there is no function {}", name);
}

void Workshop::SetUp() {
  llvm::SmallString<128> path;
  ASSERT_FALSE(llvm::sys::fs::createUniqueDirectory("kernfit-test", path));
  folder_ = path.str().str();
  fs::current_path(folder_);
  // Beside the folder, so that tests which list it or read it see only their own files.
  setenv("XDG_CACHE_HOME", cache_folder().c_str(), 1);
}

void Workshop::TearDown() {
  fs::current_path(folder_.parent_path());
  fs::remove_all(folder_);
  fs::remove_all(cache_folder());
}

Ran Workshop::run(const Words& command, const std::string& input_file) {
  const auto program = llvm::sys::findProgramByName(command[0]);
  if (!program) fail("{} is not on PATH; `make test` installs it", command[0]);
  std::vector<llvm::StringRef> arguments(command.begin(), command.end());
  arguments[0] = *program;
  write_file(".out", "");
  write_file(".err", "");
  const int code = llvm::sys::ExecuteAndWait(*program, arguments, std::nullopt, {input_file, ".out", ".err"});
  return {code, read_file(".out"), read_file(".err")};
}

Ran Workshop::kernfit(const std::string& arguments, const std::string& input_file) {
  Words words = words_of(arguments);
  words.insert(words.begin(), KERNFIT_PROGRAM);
  return run(words, input_file);
}

std::string Workshop::tool(const std::string& arguments) {
  const Ran ran = run(words_of(arguments));
  if (ran.exit_code != 0) fail("{} failed: {}{}", arguments, ran.out, ran.err);
  return ran.out + ran.err;
}

}  // namespace kernfit

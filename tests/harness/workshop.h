#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "model/program.h"
#include "support/files.h"

namespace kernfit {

struct Ran {
  int exit_code = 0;
  std::string out;
  std::string err;
};

using Words = std::vector<std::string>;
using CsvRow = std::map<std::string, std::string>;

// A file of the project, such as "examples/same_code.cu".
std::string project_file(const std::string& relative);
// For plain tables: no quoted cells.
std::vector<CsvRow> read_csv(const std::string& path);
// Loaded and linked. Throws if a file cannot be read.
Program load_linked(const Words& inputs);
// By bare name. Throws if there is none.
const Function& function_in(const Program& program, std::string_view name, std::string_view within = "");

// Runs each test in an empty working folder of its own.
class Workshop : public testing::Test {
 protected:
  void SetUp() override;
  void TearDown() override;

  static Ran run(const Words& command, const std::string& input_file = "");
  // These two split `arguments` at spaces, and expand a leading "@" to the project's root.
  static Ran kernfit(const std::string& arguments, const std::string& input_file = "");
  // Throws if the tool fails. Returns all that it printed.
  static std::string tool(const std::string& arguments);
  fs::path cache_folder() const { return folder_.string() + "-cache"; }

 private:
  fs::path folder_;
};

}  // namespace kernfit

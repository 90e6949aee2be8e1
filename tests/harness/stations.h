#pragma once

#include <llvm/Support/JSON.h>

#include "harness/workshop.h"

namespace kernfit {

// A JSON value whose missing parts throw.
class JsonValue {
 public:
  static JsonValue parse(std::string_view text);

  JsonValue operator[](std::string_view key) const;
  JsonValue operator[](size_t index) const { return items().at(index); }
  std::vector<JsonValue> items() const;
  // The first item of a list whose `key` has this text in it.
  JsonValue with(std::string_view key, std::string_view part) const;
  double number() const { return value_.getAsNumber().value(); }
  // A string's content, or else its JSON.
  std::string text() const;

 private:
  explicit JsonValue(llvm::json::Value value) : value_(std::move(value)) {}
  llvm::json::Value value_;
};

// Reads the JSON of the commands that start a program.
class Stations : public Workshop {
 protected:
  // It goes through a file, as the program has the standard output.
  static JsonValue written(const std::string& arguments, int exit_code = 0);
};

// Runs kernfit against cases/gpu/fake_driver.cpp, and has cases/gpu/app.cu built as ./app.
class FakeStation : public Stations {
 protected:
  void SetUp() override;
  void TearDown() override;

  // The value of FAKE_GPU.
  static void set_rules(const std::string& rules);

 private:
  std::string library_path_;
};

// Skips the test unless there is a real GPU.
class RealStation : public Stations {
 protected:
  void SetUp() override;
};

}  // namespace kernfit

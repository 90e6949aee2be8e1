#pragma once

#include <llvm/Support/JSON.h>

#include "harness/reports.h"

namespace kernfit {

// One value of a JSON document. Looking for what is not there throws.
class Answer {
 public:
  explicit Answer(llvm::json::Value value) : value_(std::move(value)) {}

  Answer operator[](const std::string& key) const;
  Answer operator[](size_t index) const { return items().at(index); }
  std::vector<Answer> items() const;
  // The item of a list that has this text at `key`.
  Answer item(const std::string& key, const std::string& text) const;
  // A string without its quotes, or else the value as JSON.
  std::string text() const;
  Words texts() const;
  int64_t number() const { return value_.getAsInteger().value(); }
  bool is_null() const { return value_.kind() == llvm::json::Value::Null; }

 private:
  llvm::json::Value value_;
};

// Reads the JSON of any command.
class Answers : public Reports {
 protected:
  static Answer answer(const std::string& arguments, int exit_code = 0);
};

}  // namespace kernfit

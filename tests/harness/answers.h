#pragma once

#include <llvm/Support/JSON.h>

#include "harness/reports.h"

namespace kernfit {

// One value of a JSON document. Looking for what is not there throws.
class Json {
 public:
  explicit Json(llvm::json::Value value) : value_(std::move(value)) {}

  Json operator[](const std::string& key) const;
  Json operator[](size_t index) const { return items().at(index); }
  std::vector<Json> items() const;
  // The item of a list that has this text at `key`.
  Json item(const std::string& key, const std::string& text) const;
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
  static Json answer(const std::string& arguments, int exit_code = 0);
};

}  // namespace kernfit

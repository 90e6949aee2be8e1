#pragma once

#include "harness/reports.h"
#include "harness/stations.h"

namespace kernfit {

// Reads the JSON of any command.
class Answers : public Reports {
 protected:
  static JsonValue answer(const std::string& arguments, int exit_code = 0);
  static Words texts(const JsonValue& list);
};

}  // namespace kernfit

#include "harness/stations.h"

#include <llvm/Support/FormatVariadic.h>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {

JsonValue JsonValue::parse(std::string_view text) {
  llvm::Expected<llvm::json::Value> value = llvm::json::parse(text);
  if (!value) fail("{}: {}", llvm::toString(value.takeError()), text);
  return JsonValue(*value);
}

JsonValue JsonValue::operator[](std::string_view key) const {
  const llvm::json::Object* object = value_.getAsObject();
  if (object == nullptr || object->get(key) == nullptr) fail("no {} in {}", key, text());
  return JsonValue(*object->get(key));
}

std::vector<JsonValue> JsonValue::items() const {
  if (value_.getAsArray() == nullptr) fail("{} is no list", text());
  std::vector<JsonValue> items;
  for (const llvm::json::Value& item : *value_.getAsArray()) items.push_back(JsonValue(item));
  return items;
}

JsonValue JsonValue::with(std::string_view key, std::string_view part) const {
  for (const JsonValue& item : items()) {
    if (contains(item[key].text(), part)) return item;
  }
  fail("no {} has {} in {}", key, part, text());
}

std::string JsonValue::text() const {
  return value_.getAsString() ? value_.getAsString()->str() : llvm::formatv("{0}", value_).str();
}

JsonValue Stations::written(const std::string& arguments, int exit_code) {
  const Ran ran = kernfit(replaced(arguments, " -- ", " -o answer.json -- "));
  if (ran.exit_code != exit_code)
    fail("kernfit {} gave {}: {}{}", arguments, ran.exit_code, ran.err, ran.out);
  return JsonValue::parse(read_file("answer.json"));
}

void FakeStation::SetUp() {
  Workshop::SetUp();
  library_path_ = environment("LD_LIBRARY_PATH");
  setenv("LD_LIBRARY_PATH", (FAKE_STATION ":" + library_path_).c_str(), 1);
  setenv("KERNFIT_CUPTI", FAKE_STATION "/libcuda.so.1", 1);
  fs::copy_file(FAKE_STATION "/app", "app");
}

void FakeStation::TearDown() {
  setenv("LD_LIBRARY_PATH", library_path_.c_str(), 1);
  for (const char* name : {"KERNFIT_CUPTI", "FAKE_GPU", "CUDA_INJECTION64_PATH"}) unsetenv(name);
  Workshop::TearDown();
}

void FakeStation::set_rules(const std::string& rules) { setenv("FAKE_GPU", rules.c_str(), 1); }

void RealStation::SetUp() {
  Workshop::SetUp();
  static const Ran ran = kernfit("run -- true");
  if (contains(ran.err, "no GPU found")) GTEST_SKIP() << ran.err;
}

}  // namespace kernfit

#include "harness/answers.h"

#include "support/llvm_error.h"

namespace kernfit {

Json Json::operator[](const std::string& key) const {
  const llvm::json::Value* value = value_.getAsObject()->get(key);
  if (value == nullptr) fail("there is no key {} in {}", key, text());
  return Json(*value);
}

std::vector<Json> Json::items() const {
  const llvm::json::Array& array = *value_.getAsArray();
  return {array.begin(), array.end()};
}

Json Json::item(const std::string& key, const std::string& wanted) const {
  for (const Json& each : items()) {
    if (each[key].text() == wanted) return each;
  }
  fail("there is no {} {} in {}", key, wanted, text());
}

std::string Json::text() const {
  return value_.getAsString() ? value_.getAsString()->str() : llvm::formatv("{0}", value_).str();
}

Words Json::texts() const {
  Words all;
  std::ranges::transform(items(), std::back_inserter(all), &Json::text);
  return all;
}

Json Answers::answer(const std::string& arguments, int exit_code) {
  const Ran ran = kernfit(arguments + " --format json");
  if (ran.exit_code != exit_code)
    fail("kernfit {} gave {}: {}{}", arguments, ran.exit_code, ran.err, ran.out);
  return Json(unwrap(llvm::json::parse(ran.out)));
}

}  // namespace kernfit

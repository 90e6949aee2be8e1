#include "harness/answers.h"

#include "support/llvm_error.h"

namespace kernfit {

Answer Answer::operator[](const std::string& key) const {
  const llvm::json::Value* value = value_.getAsObject()->get(key);
  if (value == nullptr) fail("there is no key {} in {}", key, text());
  return Answer(*value);
}

std::vector<Answer> Answer::items() const {
  const llvm::json::Array& array = *value_.getAsArray();
  return {array.begin(), array.end()};
}

Answer Answer::item(const std::string& key, const std::string& wanted) const {
  for (const Answer& each : items()) {
    if (each[key].text() == wanted) return each;
  }
  fail("there is no {} {} in {}", key, wanted, text());
}

std::string Answer::text() const {
  return value_.getAsString() ? value_.getAsString()->str() : llvm::formatv("{0}", value_).str();
}

Words Answer::texts() const {
  Words all;
  std::ranges::transform(items(), std::back_inserter(all), &Answer::text);
  return all;
}

Answer Answers::answer(const std::string& arguments, int exit_code) {
  const Ran ran = kernfit(arguments + " --format json");
  if (ran.exit_code != exit_code)
    fail("kernfit {} gave {}: {}{}", arguments, ran.exit_code, ran.err, ran.out);
  return Answer(unwrap(llvm::json::parse(ran.out)));
}

}  // namespace kernfit

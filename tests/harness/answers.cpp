#include "harness/answers.h"

#include "support/error.h"

namespace kernfit {

JsonValue Answers::answer(const std::string& arguments, int exit_code) {
  const Ran ran = kernfit(arguments + " --format json");
  if (ran.exit_code != exit_code)
    fail("kernfit {} gave {}: {}{}", arguments, ran.exit_code, ran.err, ran.out);
  return JsonValue::parse(ran.out);
}

Words Answers::texts(const JsonValue& list) {
  Words all;
  std::ranges::transform(list.items(), std::back_inserter(all), &JsonValue::text);
  return all;
}

}  // namespace kernfit

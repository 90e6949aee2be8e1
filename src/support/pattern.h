#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/name.h"

namespace llvm {
class GlobPattern;
}

namespace kernfit {

// A function as a user names it: a mangled, qualified or bare name, matched whole, or a glob.
class Pattern {
 public:
  explicit Pattern(std::string text);

  const std::string& text() const { return text_; }
  bool matches(Name name) const;
  // Text that the mangled form of every match contains. Empty where nothing is certain.
  const std::string& certain_text() const { return certain_text_; }

 private:
  bool matches_text(std::string_view text) const;

  std::string text_;
  std::string unspaced_;
  std::string certain_text_;
  std::shared_ptr<const llvm::GlobPattern> glob_;
};

using Patterns = std::vector<Pattern>;

// No patterns match everything.
bool matches_any(const Patterns& patterns, Name name);

}  // namespace kernfit

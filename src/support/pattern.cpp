#include "support/pattern.h"

#include <llvm/Support/GlobPattern.h>

#include <algorithm>

#include "support/llvm_error.h"
#include "support/text.h"

namespace kernfit {
namespace {

// Demanglers disagree on spaces, as in "a<b<int> >" and "float *".
std::string unspaced(std::string_view text) {
  std::string out(text);
  std::erase(out, ' ');
  return out;
}

// The function's own identifier is spelt out in its symbol; operators and types need not be.
std::string own_identifier(std::string_view pattern) {
  std::string name = without_template_arguments(pattern);
  if (contains(name, "operator") || contains(name, ")::")) return "";
  name = trimmed(std::string_view(name).substr(0, name.find('(')));
  name.erase(0, name.find_last_of(": ") + 1);
  return std::ranges::all_of(name, is_word) ? name : "";
}

// The longest run of letters and digits that every match of a glob contains.
std::string_view longest_word(std::string_view glob) {
  glob = glob.substr(0, glob.find('['));
  std::string_view longest;
  for (size_t start = 0, at = 0; at <= glob.size(); ++at) {
    if (at < glob.size() && is_word(glob[at])) continue;
    if (at - start > longest.size()) longest = glob.substr(start, at - start);
    start = at + 1;
  }
  return longest;
}

}  // namespace

Pattern::Pattern(std::string text) : text_(std::move(text)), unspaced_(unspaced(text_)) {
  // A signature has stars of its own, but they never stand outside its brackets.
  const std::string outer = without_template_arguments(text_);
  const bool wild_name = outer.substr(0, outer.find('(')).find_first_of("*?[") != std::string::npos;
  if (!wild_name) certain_text_ = own_identifier(text_);
  if (text_.find_first_of("*?[") == std::string::npos) return;
  auto glob = llvm::GlobPattern::create(unspaced_);
  if (glob) {
    // The pattern keeps views of its text, so that must not move with this object.
    auto owned = std::make_shared<std::pair<std::string, llvm::GlobPattern>>(unspaced_, llvm::GlobPattern());
    owned->second = unwrap(llvm::GlobPattern::create(owned->first));
    glob_ = {owned, &owned->second};
  } else if (contains(text_, "operator[]")) {
    llvm::consumeError(glob.takeError());
  } else {
    fail("the pattern '{}' is not a valid glob: {}", text_, llvm::toString(glob.takeError()));
  }
}

bool Pattern::matches_text(std::string_view text) const {
  const std::string plain = unspaced(text);
  return plain == unspaced_ || (glob_ && glob_->match(plain));
}

bool Pattern::matches(Name name) const {
  if (!contains(name.mangled(), certain_text_)) return false;
  // A kernfit.toml tries each of its globs on every kernel, and spelling out a name's forms is slow.
  if (const std::string_view word = glob_ ? longest_word(text_) : "";
      !contains(name.mangled(), word) && !contains(name.demangled(), word))
    return false;
  if (matches_text(name.mangled()) || matches_text(name.bare())) return true;
  const std::string_view full = name.demangled();
  const std::string_view qualified = name.qualified();
  const std::string_view signature = full.substr(static_cast<size_t>(qualified.data() - full.data()));
  const auto own = static_cast<size_t>(name.bare().data() - qualified.data());
  return matches_text(qualified) || matches_text(qualified.substr(own)) || matches_text(full) ||
         matches_text(signature) || matches_text(signature.substr(own)) ||
         matches_text(replaced(without_template_arguments(qualified), "(anonymous namespace)::", ""));
}

bool matches_any(const Patterns& patterns, Name name) {
  return patterns.empty() ||
         std::ranges::any_of(patterns, [&](const Pattern& one) { return one.matches(name); });
}

}  // namespace kernfit

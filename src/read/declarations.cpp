#include "read/declarations.h"

#include <re2/re2.h>

#include "support/text.h"

namespace kernfit {

void read_declarations(std::string_view text, Keywords& keywords) {
  // Attributes hold at most one level of brackets. A space follows each type, even before "(*".
  static const RE2 prototype(
      R"(___device__\([^)]*\)((?:__attribute__\(\((?:[^()]|\([^()]*\))*\)\)|[^(]| \()*?)\b([\w$]+)\((?:[^(]|$))",
      RE2::Latin1);
  for (const std::string_view line : split(text, '\n')) {
    re2::StringPiece rest(line.data(), line.size());
    std::string specifiers;
    std::string name;
    if (!RE2::Consume(&rest, prototype, &specifiers, &name)) continue;
    keywords.add(Name(name), contains(specifiers, "__noinline__")        ? Keyword::noinline
                             : contains(specifiers, "__always_inline__") ? Keyword::forceinline
                                                                         : Keyword::none);
  }
}

}  // namespace kernfit

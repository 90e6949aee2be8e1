// The parts of a function's declaration or definition, as indexes of tokens.
#pragma once

#include "search/edit.h"
#include "search/macros.h"

namespace kernfit {

struct Declaration {
  size_t first = 0;       // Of its specifiers, after any template header.
  size_t declarator = 0;  // Where its name starts, with the class or namespace in front of it.
  size_t name = 0;
  size_t open = 0;  // Of the parameters. A lambda may have none, and then this is its "[".
  size_t end = 0;   // The body's "{", or else the ";" or "=".
  bool is_template = false;
  bool is_lambda = false;
  bool instantiates = false;       // It names an instance of a template.
  TokenRange template_parameters;  // With their "<" and ">".
};

// The word that a declaration of this function spells, such as "shade" or "operator".
std::string_view spelled_name(Name function);
bool is_lambda(Name function);

// The definitions of this name that start on the function's line.
std::vector<Declaration> find_definitions(const Tokens& tokens, const Macros& macros,
                                          const Definition& function);

// What a declaration shares with its definition.
struct Signature {
  Signature(const Tokens& tokens, const Declaration& declaration);
  bool matches(const Signature& other) const;

  std::vector<std::vector<std::string>> parameters;
  std::string name;
  bool is_const = false;
  bool is_qualified = false;
};
// The declarations without a body that have this function's name and scope.
std::vector<Declaration> find_declarations(const Tokens& tokens, const Macros& macros, Name function);

// Whether the token is one of the `words`, or starts a macro that leads to one.
bool leads_to(const Tokens& tokens, size_t at, const Macros& macros, std::string_view words);

}  // namespace kernfit

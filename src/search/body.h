// What an edit can change within a function.
#pragma once

#include "search/declaration.h"

namespace kernfit {

// The "for", "while" or "do" of each loop.
std::vector<size_t> find_loops(const Tokens& tokens, const Declaration& function);

// A local array that is filled with constants each time that the function runs.
struct LocalTable {
  size_t first = 0;
  size_t name = 0;
  bool is_const = false;
  // Where it has no initialiser: its ";", and the statements right after it that fill it in order.
  size_t end = 0;
  std::vector<TokenRange> fills;
};
std::vector<LocalTable> find_tables(const Tokens& tokens, const Declaration& function);

// Whether the parameter may be a structure that is passed by value, and is not __grid_constant__ yet.
bool may_be_copied(const Tokens& tokens, TokenRange parameter);
// Its name, or what there is of it.
std::string parameter_name(const Tokens& tokens, TokenRange parameter);

}  // namespace kernfit

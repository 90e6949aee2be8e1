#pragma once

#include "support/name.h"

namespace kernfit {

// Brief names for a table's rows. Overloads and instances of a template that would read alike show instead
// the words in which they differ, as in "sort<...double...true...>".
std::vector<std::string> distinct_names(const std::vector<Name>& names, size_t width = 64);

// The same for headings, which keep a name's brief form unless another shares it.
std::vector<std::string> distinct_headings(const std::vector<Name>& names);

template <class Rows, class NameOf>
std::vector<std::string> distinct_names_of(const Rows& rows, const NameOf& name_of, size_t width = 64) {
  std::vector<Name> names;
  names.reserve(rows.size());
  for (const auto& row : rows) names.push_back(name_of(row));
  return distinct_names(names, width);
}

}  // namespace kernfit

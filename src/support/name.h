#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace kernfit {

// A symbol. Libraries repeat each one for every architecture, so it is stored and demangled once for
// the life of the process, and a Name is a pointer to that.
class Name {
 public:
  Name() = default;
  explicit Name(std::string_view mangled);

  bool empty() const { return entry_ == nullptr; }
  std::string_view mangled() const;
  // "void ns::scale<float>(float*)"
  std::string_view demangled() const;
  // "ns::scale<float>"
  std::string_view qualified() const;
  // "scale"
  std::string_view bare() const;
  // For a heading or a sentence. A long name loses its scopes, and then template arguments, but no word is
  // cut.
  std::string brief() const;
  // The same in at most `width` characters, for a table.
  std::string brief(size_t width) const;
  // The mangled name without what differs between builds: file hashes and clone numbers.
  Name stable() const;
  // For a name that is private to a source file, that file as nvcc spells it: "render_cu". Else empty.
  std::string_view unit() const;
  // The mangled name with its file hashes set to zero. Unlike `stable`, it keeps the unit.
  Name portable() const;
  // Whether the toolkit supplies this function, such as the slow path of a division.
  bool is_builtin() const;

  bool operator==(const Name&) const = default;
  // Distinct for distinct names.
  size_t hash() const { return reinterpret_cast<uintptr_t>(entry_) / 8; }

  struct Entry;

 private:
  const Entry* entry_ = nullptr;
};

// Each name's place among the mangled names in order. Long names repeat, so each is compared only once.
std::vector<uint32_t> alphabetical_places(const std::vector<Name>& names);

// "ns::scale<float>" -> "ns::scale"
std::string without_template_arguments(std::string_view name);

}  // namespace kernfit

template <>
struct std::hash<kernfit::Name> {
  size_t operator()(const kernfit::Name& name) const { return name.hash(); }
};

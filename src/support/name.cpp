#include "support/name.h"

#include <llvm/ADT/CachedHashString.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/Support/Allocator.h>
#include <llvm/Support/StringSaver.h>

#include <array>
#include <atomic>
#include <mutex>

#include "support/bytes.h"
#include "support/demangle.h"
#include "support/text.h"

namespace kernfit {

struct Name::Entry {
  std::string_view mangled;
  // Worked out on first use: most commands show few of the names that they read.
  mutable std::once_flag demangled_once;
  mutable std::string demangled;
  mutable std::string_view qualified;
  mutable std::string_view bare;
  mutable std::atomic<Name> stable;
  mutable std::atomic<Name> portable;
};

namespace {

struct Shard {
  std::mutex mutex;
  llvm::BumpPtrAllocator memory;
  llvm::DenseMap<llvm::CachedHashStringRef, const Name::Entry*> entries;
};

// -rdc puts "__nv_static_<n>__<n characters of file id>_" before a symbol with internal linkage.
std::string_view without_static_prefix(std::string_view symbol) {
  llvm::StringRef rest = symbol;
  size_t length = 0;
  if (!rest.consume_front("__nv_static_") || rest.consumeInteger(10, length)) return symbol;
  return length < rest.size() && length + 2 < rest.size() ? std::string_view(rest.drop_front(length + 2))
                                                          : symbol;
}

// ptxas calls its copies of a function "<symbol>$<n>".
std::string_view without_clone_suffix(std::string_view symbol) {
  const size_t mark = symbol.rfind('$');
  return mark != std::string_view::npos && mark > 0 && to_integer(symbol.substr(mark + 1))
             ? symbol.substr(0, mark)
             : symbol;
}

// Rewrites each "<length><marker>..." identifier, whose tail is a hash of the file's path and content.
std::string with_identifier_replaced(std::string_view symbol, std::string_view marker, std::string_view by) {
  std::string out;
  for (size_t at = 0; (at = symbol.find(marker)) != std::string_view::npos;) {
    // The digits before it may begin with the end of the previous identifier.
    size_t digits = 0;
    size_t length = 0;
    while (length < marker.size() && digits < std::min<size_t>(at, 3) && is_digit(symbol[at - digits - 1])) {
      ++digits;
      length = static_cast<size_t>(to_integer(symbol.substr(at - digits, digits)).value_or(0));
    }
    if (at >= 3 && digits == 2 && symbol[at - 3] == '1' && !contains(symbol.substr(at, length), "_cu")) {
      ++digits;
      length += 100;
    }
    const bool valid = length >= marker.size() && length <= symbol.size() - at;
    out += valid ? std::string(symbol.substr(0, at - digits)).append(by) : symbol.substr(0, at + 1);
    symbol.remove_prefix(at + (valid ? length : 1));
  }
  return out.append(symbol);
}

// CUB and Thrust put their version and the build's architectures in a namespace: "17CUB_300001_SM_860".
std::string without_library_versions(std::string symbol) {
  for (const std::string_view marker : {"CUB_", "THRUST_"}) {
    for (size_t at = 2; (at = symbol.find(marker, at)) != std::string::npos; ++at) {
      const auto length = static_cast<size_t>(to_integer(symbol.substr(at - 2, 2)).value_or(0));
      if (length > marker.size() && length <= symbol.size() - at && is_digit(symbol[at + marker.size()]))
        symbol.replace(at - 2, length + 2, formatted("{}{}", marker.size(), marker));
    }
  }
  return symbol;
}

// Skips the symbol of an operator, whose brackets do not pair.
size_t after_operator(std::string_view text, size_t at) {
  at += std::string_view("operator").size();
  if (text.substr(at).starts_with("()")) return at + 2;
  for (const std::string_view symbol : {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
    if (text.substr(at).starts_with(symbol)) return at + symbol.size();
  }
  return at;
}

bool is_operator_at(std::string_view text, size_t at) {
  return text[at] == 'o' && text.substr(at).starts_with("operator") && (at == 0 || !is_word(text[at - 1])) &&
         (at + 8 == text.size() || !is_word(text[at + 8]));
}

std::string_view without_parameters(std::string_view signature) {
  int depth = 0;
  for (size_t at = signature.rfind(')') + 1; at-- > 0;) {
    depth += static_cast<int>(signature[at] == ')') - static_cast<int>(signature[at] == '(');
    if (depth == 0) return at > 0 ? signature.substr(0, at) : signature;
  }
  return signature;
}

void find_name_parts(const Name::Entry& entry) {
  const std::string_view text = without_parameters(entry.demangled);
  size_t start = 0;
  size_t last_part = 0;
  size_t last_part_end = std::string_view::npos;
  int depth = 0;
  int parentheses = 0;  // Within them "<" and ">" can be comparisons.
  bool in_operator = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c == '(' || parentheses > 0) {
      parentheses += static_cast<int>(c == '(') - static_cast<int>(c == ')');
    } else if (is_operator_at(text, at)) {
      in_operator |= depth == 0;
      at = after_operator(text, at) - 1;
    } else if (c == '<' || c == '{') {
      if (depth++ == 0 && c == '<') last_part_end = std::min(last_part_end, at);
    } else if (c == '>' || c == '}') {
      depth = std::max(depth - 1, 0);
    } else if (depth == 0 &&
               (c == ':' || (c == ' ' && !in_operator && !text.substr(at).starts_with(" const::")))) {
      if (c == ' ') start = at + 1;
      last_part = at + 1;
      last_part_end = std::string_view::npos;
    }
  }
  entry.qualified = text.substr(start);
  entry.bare = text.substr(last_part, last_part_end - last_part);
}

// "f<a::b::C<a::D>::E>" -> "f<C<D>::E>". A lambda keeps the function that holds it.
std::string without_scopes(std::string_view name) {
  std::string out;
  for (size_t at = 0; at < name.size(); ++at) {
    size_t end = at;
    while (end < name.size() && is_word(name[end])) ++end;
    const bool is_scope =
        end > at && end + 2 < name.size() && name.substr(end, 2) == "::" && is_word(name[end + 2]);
    if (!is_scope) out += name.substr(at, end + 1 - at);
    at = is_scope ? end + 1 : end;
  }
  return out;
}

// "f<A<B<C>>, D>" -> "f<A<...>, D>" for one level.
std::string with_levels(std::string_view name, int levels) {
  std::string out;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const size_t end = is_operator_at(name, at) ? after_operator(name, at) : at + 1;
    if (name[at] == '>' && depth > 0) --depth;
    if (depth <= levels) out += name.substr(at, end - at);
    if (name[at] == '<' && depth++ == levels) out += "...";
    at = end - 1;
  }
  return out;
}

// "f<A, B, C>" -> "f<A, ...>". It takes a name with one level of arguments.
std::string with_first_arguments(std::string_view name, size_t width) {
  constexpr std::string_view rest = " ...>";
  const size_t open = name.find('<');
  size_t cut = std::string_view::npos;
  int depth = 0;
  for (size_t at = open; at < name.size() && at + rest.size() < width; ++at) {
    depth += static_cast<int>(name[at] == '<' || name[at] == '(') -
             static_cast<int>(name[at] == '>' || name[at] == ')');
    if (depth == 0) break;
    if (depth == 1 && name[at] == ',') cut = at + 1;
  }
  return cut == std::string_view::npos ? with_levels(name, 0) : std::string(name.substr(0, cut)).append(rest);
}

// Gives up what tells least, until it fits or only the function's own name is left.
std::string shortened(Name name, size_t width) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  const std::string_view qualified = name.qualified();
  std::string text = replaced(qualified, anonymous, "");
  if (text.size() > width)
    text = qualified.substr(static_cast<size_t>(name.bare().data() - qualified.data()));
  if (text.size() > width) text = without_scopes(replaced(text, anonymous, ""));
  for (int levels = 2; levels > 0 && text.size() > width; --levels) text = with_levels(text, levels);
  return text.size() > width ? with_first_arguments(text, width) : text;
}

const Name::Entry& demangle(const Name::Entry* stored) {
  const Name::Entry& entry = *stored;
  std::call_once(entry.demangled_once, [&] {
    const std::string_view symbol = without_clone_suffix(without_static_prefix(entry.mangled));
    entry.demangled = symbol;
    if (symbol.starts_with("_Z")) {
      const std::string plain = with_identifier_replaced(symbol, "_INTERNAL_", "9_INTERNAL");
      if (std::optional<std::string> text = demangled_text(plain)) entry.demangled = std::move(*text);
      if (contains(plain, "9_INTERNAL")) entry.demangled = replaced(entry.demangled, "_INTERNAL::", "");
    }
    find_name_parts(entry);
  });
  return entry;
}

Name stable_form(Name name) {
  std::string_view symbol = without_clone_suffix(without_static_prefix(name.mangled()));
  std::string unversioned;
  if (contains(symbol, "CUB_") || contains(symbol, "THRUST_"))
    symbol = unversioned = without_library_versions(std::string(symbol));
  if (!contains(symbol, "_GLOBAL__N_") && !contains(symbol, "_INTERNAL_")) {
    return symbol.size() == name.mangled().size() ? name : Name(symbol);
  }
  return Name(with_identifier_replaced(with_identifier_replaced(symbol, "_GLOBAL__N_", "12_GLOBAL__N_1"),
                                       "_INTERNAL_", "9_INTERNAL"));
}

Name portable_form(Name name) {
  const std::string_view file = name.unit();
  if (file.empty()) return name;
  const std::string id = formatted("00000000_{}_{}_00000000", file.size(), file);
  std::string symbol(without_static_prefix(name.mangled()));
  const bool is_static = symbol.size() != name.mangled().size();
  for (const std::string_view marker : {"_GLOBAL__N_", "_INTERNAL_"}) {
    const std::string identifier = formatted("{}{}{}", marker, marker == "_INTERNAL_" ? "" : "_", id);
    symbol = with_identifier_replaced(symbol, marker, formatted("{}{}", identifier.size(), identifier));
  }
  return Name(is_static ? formatted("__nv_static_{}__{}_{}", id.size() + 1, id, symbol) : symbol);
}

// Two threads that race store the same name.
Name remembered(std::atomic<Name>& memory, Name (*form)(Name), Name name) {
  Name known = memory.load(std::memory_order_acquire);
  if (known.empty()) memory.store(known = form(name), std::memory_order_release);
  return known;
}

}  // namespace

Name::Name(std::string_view mangled) {
  if (mangled.empty()) return;
  static auto& shards = *new std::array<Shard, 64>;  // Never destroyed: names outlive everything.
  const uint64_t hash = hash_bytes(mangled);
  Shard& shard = shards[(hash >> 32) % shards.size()];
  const std::scoped_lock lock(shard.mutex);
  entry_ = shard.entries.lookup({mangled, static_cast<uint32_t>(hash)});
  if (entry_ != nullptr) return;
  auto* entry = new (shard.memory) Entry;
  entry->mangled = llvm::StringSaver(shard.memory).save(llvm::StringRef(mangled));
  entry_ = shard.entries[{entry->mangled, static_cast<uint32_t>(hash)}] = entry;
}

std::string_view Name::mangled() const { return empty() ? "" : entry_->mangled; }
std::string_view Name::demangled() const {
  return empty() ? "" : std::string_view(demangle(entry_).demangled);
}
std::string_view Name::qualified() const { return empty() ? "" : demangle(entry_).qualified; }
std::string_view Name::bare() const { return empty() ? "" : demangle(entry_).bare; }

std::string Name::brief() const {
  constexpr size_t usual_width = 64;
  constexpr size_t longest_word = 400;
  return elided(shortened(*this, usual_width), longest_word);
}

std::string Name::brief(size_t width) const { return elided(shortened(*this, width), width); }

Name Name::stable() const { return empty() ? *this : remembered(entry_->stable, stable_form, *this); }

// A file id is "<8 hexadecimal digits>_<length>_<file name>_<hash or symbol>".
std::string_view Name::unit() const {
  for (const std::string_view marker : {"__nv_static_", "_GLOBAL__N_", "_INTERNAL_"}) {
    const size_t at = mangled().find(marker);
    if (at == std::string_view::npos) continue;
    llvm::StringRef id = mangled().substr(at + marker.size());
    if (marker == "__nv_static_") id = id.drop_while(is_digit);
    id = id.ltrim('_').substr(8);
    size_t length = 0;
    if (id.consume_front("_") && !id.consumeInteger(10, length) && id.consume_front("_"))
      return id.take_front(length);
  }
  return "";
}

Name Name::portable() const { return empty() ? *this : remembered(entry_->portable, portable_form, *this); }

bool Name::is_builtin() const {
  return mangled().starts_with("__internal_") || mangled().starts_with("__cuda_") ||
         mangled().starts_with("__cudaCDP") || mangled().starts_with("cnprt");
}

std::vector<uint32_t> alphabetical_places(const std::vector<Name>& names) {
  llvm::DenseMap<size_t, uint32_t> index_of;
  std::vector<std::pair<std::string_view, uint32_t>> distinct;
  std::vector<uint32_t> places;
  places.reserve(names.size());
  for (const Name name : names) {
    const auto [found, added] = index_of.try_emplace(name.hash(), static_cast<uint32_t>(distinct.size()));
    if (added) distinct.emplace_back(name.mangled(), found->second);
    places.push_back(found->second);
  }
  std::ranges::sort(distinct);
  std::vector<uint32_t> place_of(distinct.size());
  for (uint32_t place = 0; place < distinct.size(); ++place) place_of[distinct[place].second] = place;
  for (uint32_t& place : places) place = place_of[place];
  return places;
}

std::string without_template_arguments(std::string_view name) {
  std::string out;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    if (is_operator_at(name, at)) {
      const size_t end = after_operator(name, at);
      if (depth == 0) out += name.substr(at, end - at);
      at = end - 1;
    } else if (name[at] == '<') {
      ++depth;
    } else if (name[at] == '>' && depth > 0) {
      --depth;
    } else if (depth == 0) {
      out += name[at];
    }
  }
  return out;
}

}  // namespace kernfit

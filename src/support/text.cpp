#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/JSON.h>

#include <set>

#include "support/format.h"

namespace kernfit {

size_t find_text(std::string_view text, std::string_view part) {
  constexpr size_t block = 128;
  if (part.empty()) return 0;
  const size_t middle = part.size() / 2;
  const size_t last = part.size() - 1;
  size_t from = 0;
  for (; from + block + last <= text.size(); from += block) {
    // Compilers turn this loop into vector instructions, which rule blocks out at the speed of memory.
    const char* bytes = text.data() + from;
    uint8_t possible = 0;
    for (size_t i = 0; i < block; ++i) {
      possible |= static_cast<uint8_t>(static_cast<int>(bytes[i] == part[0]) &
                                       static_cast<int>(bytes[i + middle] == part[middle]) &
                                       static_cast<int>(bytes[i + last] == part[last]));
    }
    if (possible == 0) continue;
    const size_t found = text.substr(from, block + last).find(part);
    if (found != std::string_view::npos) return from + found;
  }
  return text.find(part, from);
}

std::string_view trimmed(std::string_view text) { return llvm::StringRef(text).trim(); }

std::vector<std::string_view> split(std::string_view text, char separator) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(text).split(parts, separator);
  return {parts.begin(), parts.end()};
}

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(text).split(parts, from);
  return llvm::join(parts, to);
}

std::string lowercase(std::string_view text) { return llvm::StringRef(text).lower(); }

std::string elided(std::string_view text, size_t width) {
  width = std::max<size_t>(width, 8);
  if (text.size() <= width) return std::string(text);
  const size_t tail = (width - 3) / 3;
  return valid_utf8(formatted("{}...{}", text.substr(0, width - 3 - tail), text.substr(text.size() - tail)));
}

std::optional<int64_t> to_integer(std::string_view text, unsigned base) {
  int64_t value = 0;
  if (llvm::StringRef(text).getAsInteger(base, value)) return std::nullopt;
  return value;
}

std::string valid_utf8(std::string_view text) {
  return llvm::json::isUTF8(text) ? std::string(text) : llvm::json::fixUTF8(text);
}

std::vector<std::string> near_matches(std::string_view text, const std::vector<std::string>& candidates) {
  const auto farthest = static_cast<unsigned>(std::clamp<size_t>(text.size() / 3, 2, 8));
  std::set<std::pair<unsigned, std::string_view>> ranked;
  for (const llvm::StringRef candidate : candidates) {
    const unsigned distance = candidate.edit_distance_insensitive(text, true, farthest);
    if (distance <= farthest || candidate.contains_insensitive(text)) ranked.emplace(distance, candidate);
  }
  std::vector<std::string> nearest;
  for (const auto& [distance, candidate] : ranked) {
    if (nearest.size() < 3) nearest.emplace_back(candidate);
  }
  return nearest;
}

std::string suggestion(std::string_view text, const std::vector<std::string>& candidates) {
  const std::vector<std::string> nearest = near_matches(text, candidates);
  return nearest.empty() ? "" : formatted(" Did you mean {}?", joined(nearest, " or "));
}

}  // namespace kernfit

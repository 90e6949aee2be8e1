#include "search/patch.h"

#include <algorithm>

#include "support/format.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

constexpr size_t context_lines = 3;

using Lines = std::vector<std::string_view>;

// Each keeps its line end, so that a CR or a missing last newline counts.
Lines lines_of(std::string_view text) {
  Lines lines;
  while (!text.empty()) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
    text.remove_prefix(lines.back().size());
  }
  return lines;
}

struct DiffLine {
  char mark;
  std::string_view text;
};

// Edits touch few lines, so the nearest pair of equal lines is a good place to go on from.
std::vector<DiffLine> compare(const Lines& before, const Lines& after) {
  std::vector<DiffLine> lines;
  size_t old_at = 0;
  size_t new_at = 0;
  const auto meet = [&](size_t i, size_t j) {
    return i < before.size() && j < after.size() ? before[i] == after[j]
                                                 : i == before.size() && j == after.size();
  };
  while (old_at < before.size() || new_at < after.size()) {
    size_t removed = 0;
    size_t added = 0;
    while (!meet(old_at + removed, new_at + added))
      std::tie(removed, added) =
          added == 0 ? std::pair(size_t{0}, removed + 1) : std::pair(removed + 1, added - 1);
    for (; removed > 0; --removed) lines.push_back({'-', before[old_at++]});
    for (; added > 0; --added) lines.push_back({'+', after[new_at++]});
    if (old_at == before.size()) break;
    lines.push_back({' ', before[old_at++]});
    ++new_at;
  }
  return lines;
}

// patch reads a name in C's quotes.
std::string header_name(const std::string& name) {
  std::string escaped;
  for (const char c : name) {
    const bool plain = static_cast<unsigned char>(c) >= ' ' && c != '"' && c != '\\';
    escaped += plain ? std::string(1, c) : formatted("\\{:03o}", static_cast<int>(c));
  }
  return escaped == name && name.find(' ') == std::string::npos ? name : '"' + escaped + '"';
}

}  // namespace

std::string diff_hunks(std::string_view before, std::string_view after) {
  const std::vector<DiffLine> lines = compare(lines_of(before), lines_of(after));
  std::vector<bool> shown(lines.size());
  for (size_t i = 0; i < lines.size(); ++i) {
    if (lines[i].mark == ' ') continue;
    for (size_t near = i - std::min(i, context_lines); near < std::min(lines.size(), i + context_lines + 1);
         ++near)
      shown[near] = true;
  }
  std::string text;
  size_t old_line = 0;
  size_t new_line = 0;
  for (size_t i = 0; i < lines.size(); ++i, ++old_line, ++new_line) {
    std::string hunk;
    const size_t old_start = old_line;
    const size_t new_start = new_line;
    for (; i < lines.size() && shown[i]; ++i) {
      const auto [mark, line] = lines[i];
      append(hunk, "{}{}{}", mark, line, line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
      old_line += static_cast<size_t>(mark != '+');
      new_line += static_cast<size_t>(mark != '-');
    }
    if (hunk.empty()) continue;
    append(text, "@@ -{},{} +{},{} @@\n{}", std::min(old_start + 1, old_line), old_line - old_start,
           std::min(new_start + 1, new_line), new_line - new_start, hunk);
  }
  return text;
}

Patch make_patch(const FileTexts& texts) {
  Patch patch{.folder = real_path(fs::current_path())};
  for (const auto& [path, text] : texts) {
    while (*path.lexically_relative(patch.folder).begin() == "..") patch.folder = patch.folder.parent_path();
  }
  for (const auto& [path, text] : texts) {
    const std::string name = path.lexically_relative(patch.folder).generic_string();
    append(patch.text, "--- {}\n+++ {}\n{}", header_name("a/" + name), header_name("b/" + name),
           diff_hunks(read_file(path), text));
  }
  return patch;
}

}  // namespace kernfit

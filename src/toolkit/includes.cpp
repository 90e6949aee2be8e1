#include "toolkit/includes.h"

#include <algorithm>
#include <set>

#include "support/text.h"
#include "toolkit/shell_words.h"

namespace kernfit {
namespace {

Words toolkit_folders(const Process& process) {
  Words folders;
  const auto includes = process.variables.find("INCLUDES");
  if (includes == process.variables.end()) return folders;
  for (const PathWord& word : path_words(split_words(includes->second)))
    folders.push_back((real_path(word.path) / "").string());
  return folders;
}

}  // namespace

std::optional<LineMarker> parse_line_marker(std::string_view line) {
  const size_t open = line.find(" \"");
  const size_t close = line.rfind('"');
  if (!line.starts_with("# ") || open == std::string_view::npos || open < 2 || close <= open + 1)
    return std::nullopt;
  const std::optional<int64_t> number = to_integer(line.substr(2, open - 2));
  if (!number) return std::nullopt;
  const std::string_view path = line.substr(open + 2, close - open - 2);
  return LineMarker{static_cast<int>(*number), replaced(replaced(path, "\\\"", "\""), "\\\\", "\\"),
                    contains(line.substr(close), "3")};
}

std::vector<IncludedFile> included_files(const Step& preprocess, std::string_view output) {
  constexpr std::string_view entering = "# 1 \"";
  const Words toolkit = toolkit_folders(preprocess.process);
  std::set<std::string> seen;
  std::vector<IncludedFile> files;
  for (size_t at = 0; (at = find_text(output, entering)) != std::string_view::npos;) {
    output.remove_prefix(at);
    const std::optional<LineMarker> marker = parse_line_marker(output.substr(0, output.find('\n')));
    output.remove_prefix(entering.size());
    if (!marker || marker->path.starts_with('<') || marker->path.ends_with("//") ||
        !seen.insert(marker->path).second)
      continue;
    IncludedFile& file = files.emplace_back(preprocess.process.folder / marker->path);
    if (marker->system) continue;
    const std::string real = real_path(file.path).string();
    file.own =
        std::ranges::none_of(toolkit, [&](const std::string& folder) { return real.starts_with(folder); });
  }
  return files;
}

std::vector<PathWord> path_words(const Words& words) {
  std::vector<PathWord> paths;
  for (size_t i = 0; i < words.size(); ++i) {
    std::string_view word = words[i];
    const bool is_folder = consume(word, "-I") || consume(word, "-isystem") || consume(word, "-iquote") ||
                           consume(word, "-idirafter");
    const bool is_source = i + 1 < words.size() && words[i + 1] == "-o";
    if (!is_folder && !is_source && !consume(word, "-include") && !consume(word, "-imacros")) continue;
    if (word.empty() && i + 1 < words.size()) word = words[++i];
    paths.push_back({i, std::string(word), is_folder});
  }
  return paths;
}

Words probed_headers(std::string_view text) {
  constexpr std::string_view probe = "__has_include";
  Words names;
  for (size_t at = 0; (at = find_text(text, probe)) != std::string_view::npos;) {
    text.remove_prefix(at + probe.size());
    const std::string_view line = text.substr(0, text.find_first_of(")\n"));
    const size_t open = line.find_first_of("<\"");
    const size_t close = line.find_last_of(">\"");
    if (open < close && close != std::string_view::npos)
      names.emplace_back(line.substr(open + 1, close - open - 1));
  }
  return names;
}

fs::path real_path(const fs::path& path) {
  std::error_code error;
  fs::path real = fs::canonical(path, error);
  return error ? path.lexically_normal() : real;
}

}  // namespace kernfit

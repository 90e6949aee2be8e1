// Which files a run of the preprocessor looks at.
#pragma once

#include "toolkit/steps.h"

namespace kernfit {

// The preprocessor's note of where the next line comes from: # 12 "path" 1 3
struct LineMarker {
  int line = 0;
  std::string path;
  bool system = false;
};
std::optional<LineMarker> parse_line_marker(std::string_view line);

struct IncludedFile {
  fs::path path;
  bool own = false;  // Neither the system's nor the toolkit's.
};
std::vector<IncludedFile> included_files(const Step& preprocess, std::string_view output);

// An include folder, a forced include or the source, at the end of one of a command's words.
struct PathWord {
  size_t index = 0;
  std::string path;
  bool is_folder = false;
};
std::vector<PathWord> path_words(const Words& words);

// The headers that a file asks about with __has_include.
Words probed_headers(std::string_view text);

// Without links and dots, as far as it exists.
fs::path real_path(const fs::path& path);

}  // namespace kernfit

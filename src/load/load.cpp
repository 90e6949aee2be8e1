#include "load/load.h"

#include <algorithm>
#include <set>

#include "load/blob.h"
#include "load/logs.h"
#include "read/log_lines.h"
#include "support/text.h"

namespace kernfit {
namespace {

// For an input that the user named, an unrelated file is an error.
Program load_named(const Blob& blob, const LoadOptions& options) {
  if (blob.bytes.empty()) fail("it is empty");
  std::optional<Program> program = load_blob(blob, options);
  if (!program && looks_like_text(blob.bytes)) fail_without_figures();
  if (!program)
    fail(
        "its first bytes are not those of a cubin, a fatbin, an object, a library, a program, an archive or "
        "a log");
  return std::move(*program);
}

Program load_found(const fs::path& path, const LoadOptions& options) {
  return or_error(path.string(), [&] {
    const MappedFile file(path);
    return load_if_cuda({file.bytes(), {path.string(), path.string()}, &file}, options);
  });
}

// Each file once, under its real name where it has one. Links to folders are not followed.
std::vector<fs::path> files_under(const fs::path& root, std::vector<std::string>& errors) {
  std::vector<std::pair<bool, fs::path>> found;
  for (std::vector<fs::path> folders{root}; !folders.empty();) {
    const fs::path folder = std::move(folders.back());
    folders.pop_back();
    std::error_code error;
    for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
      std::error_code broken_link;
      if (entry->is_regular_file(broken_link)) found.emplace_back(entry->is_symlink(), entry->path());
      if (!entry->is_symlink() && entry->is_directory(broken_link)) folders.push_back(entry->path());
    }
    if (error) errors.push_back(formatted("{}: cannot list it: {}", folder.string(), error.message()));
  }
  std::ranges::sort(found);
  const fs::path real_root = fs::canonical(root);
  std::set<fs::path> seen;
  std::vector<fs::path> files;
  for (const auto& [is_link, path] : found) {
    if (seen.insert(is_link ? fs::canonical(path) : real_root / path.lexically_relative(root)).second)
      files.push_back(path);
  }
  return files;
}

Program load_folder(const fs::path& folder, const LoadOptions& options) {
  Program program;
  const std::vector<fs::path> files = files_under(folder, program.errors);
  program.absorb(load_each(files.size(), [&](size_t i) { return load_found(files[i], options); }));
  return program;
}

Program load_input(const std::string& input, const LoadOptions& options) {
  if (input == "-") return load_standard_input([&](const Blob& blob) { return load_named(blob, options); });
  std::error_code error;
  if (fs::is_directory(input, error)) return load_folder(input, options);
  const MappedFile file(input);
  return load_named({file.bytes(), {input, input}, &file, 0, true}, options);
}

}  // namespace

Program load_inputs(const std::vector<std::string>& inputs, const LoadOptions& options) {
  return load_each(inputs.size(), [&](size_t i) {
    return or_error(inputs[i], [&] { return load_input(inputs[i], options); });
  });
}

}  // namespace kernfit

#include "load/load.h"

#include <algorithm>
#include <set>

#include "load/blob.h"
#include "load/logs.h"
#include "read/log_lines.h"
#include "support/text.h"

namespace kernfit {
namespace {

std::optional<Program> load_binary_or_log(const Blob& blob, const LoadOptions& options) {
  std::optional<Program> program = load_blob(blob, options);
  return program ? std::move(program) : load_log(blob);
}

// For an input that the user named, an unrelated file is an error.
Program load_named(const Blob& blob, const LoadOptions& options) {
  if (blob.bytes.empty()) fail("it is empty");
  std::optional<Program> program = load_binary_or_log(blob, options);
  if (!program && looks_like_text(blob.bytes)) fail_without_figures();
  if (!program)
    fail("its first bytes are not those of a cubin, a fatbin, an object, a library, a program or a log");
  return std::move(*program);
}

// In a folder, only a file that shows signs of CUDA is worth an error.
Program load_found(const fs::path& path, const LoadOptions& options) {
  return or_error(path.string(), [&] {
    const MappedFile file(path);
    try {
      return load_binary_or_log({file.bytes(), {path.string(), path.string()}, &file}, options)
          .value_or(Program());
    } catch (const Error&) {
      const Bytes bytes = file.bytes();
      for (const Bytes sign : {".nv.info", "\x50\xed\x55\xba", "__cudaRegister"}) {
        if (find_text(bytes, sign) != Bytes::npos) throw;
      }
      return Program();
    }
  });
}

Program load_folder(const fs::path& folder, const LoadOptions& options) {
  std::vector<std::pair<bool, fs::path>> found;  // Links sort last, so a library goes by its real name.
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code broken_link;
    if (entry->is_regular_file(broken_link)) found.emplace_back(entry->is_symlink(), entry->path());
  }
  if (error) fail("cannot list it: {}", error.message());
  std::ranges::sort(found);
  std::set<fs::path> seen;
  std::erase_if(found,
                [&](const auto& file) { return !seen.insert(fs::weakly_canonical(file.second)).second; });
  return load_each(found.size(), [&](size_t i) { return load_found(found[i].second, options); });
}

Program load_input(const std::string& input, const LoadOptions& options) {
  if (input == "-") return load_standard_input([&](const Blob& blob) { return load_named(blob, options); });
  std::error_code error;
  if (fs::is_directory(input, error)) return load_folder(input, options);
  const MappedFile file(input);
  return load_named({file.bytes(), {input, input}, &file}, options);
}

}  // namespace

Program load_inputs(const std::vector<std::string>& inputs, const LoadOptions& options) {
  return load_each(inputs.size(), [&](size_t i) {
    return or_error(inputs[i], [&] { return load_input(inputs[i], options); });
  });
}

}  // namespace kernfit

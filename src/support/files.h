#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace llvm {
class MemoryBuffer;
}

namespace kernfit {

namespace fs = std::filesystem;

// A file's bytes, mapped where it is large.
class MappedFile {
 public:
  explicit MappedFile(const fs::path& path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  std::string_view bytes() const;
  // Takes the pages of `part` out of resident memory. They stay readable.
  void release(std::string_view part) const;

 private:
  std::unique_ptr<llvm::MemoryBuffer> buffer_;
};

std::string read_file(const fs::path& path);
std::optional<std::string> read_file_if_there(const fs::path& path);

using Sink = std::function<void(std::string_view)>;

// The file ends up whole or untouched.
void write_file(const fs::path& path, const std::function<void(const Sink&)>& produce);
void write_file(const fs::path& path, std::string_view content);
void write_standard_output(std::string_view text);
void write_standard_error(std::string_view text);

// Relative to the working folder where the path lies inside it.
std::string display_path(const fs::path& path);
// The value of an environment variable, or nothing.
std::string environment(const char* name);

}  // namespace kernfit

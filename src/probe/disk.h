// No file stays open between calls: the program may close or reuse any descriptor.
#pragma once

#include <string>
#include <string_view>

namespace kernfit::probe {

// Empty where it cannot be read.
std::string read_whole(const std::string& path);
// These two return whether all was written.
bool append_to(const std::string& path, std::string_view text);
bool replace_whole(const std::string& path, std::string_view text);

class OpenFile {
 public:
  OpenFile(const std::string& path, int flags);
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile();

  bool write(std::string_view bytes) const;
  bool read_at(int64_t offset, char* into, size_t size) const;
  int64_t size() const;

 private:
  int descriptor_;
};

}  // namespace kernfit::probe

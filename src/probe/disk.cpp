#include "probe/disk.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

namespace kernfit::probe {

OpenFile::OpenFile(const std::string& path, int flags)
    : descriptor_(open(path.c_str(), flags | O_CLOEXEC, 0600)) {}

OpenFile::~OpenFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool OpenFile::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t done = ::write(descriptor_, bytes.data(), bytes.size());
    if (done < 0 && errno != EINTR) return false;
    if (done > 0) bytes.remove_prefix(static_cast<size_t>(done));
  }
  return true;
}

bool OpenFile::read_at(int64_t offset, char* into, size_t size) const {
  for (size_t done = 0; done < size;) {
    const ssize_t more = pread(descriptor_, into + done, size - done, offset + static_cast<int64_t>(done));
    if (more == 0 || (more < 0 && errno != EINTR)) return false;
    if (more > 0) done += static_cast<size_t>(more);
  }
  return true;
}

int64_t OpenFile::size() const { return std::max<int64_t>(lseek(descriptor_, 0, SEEK_END), 0); }

std::string read_whole(const std::string& path) {
  const OpenFile file(path, O_RDONLY);
  std::string text(static_cast<size_t>(file.size()), '\0');
  return file.read_at(0, text.data(), text.size()) ? text : "";
}

bool append_to(const std::string& path, std::string_view text) {
  return OpenFile(path, O_WRONLY | O_CREAT | O_APPEND).write(text);
}

bool replace_whole(const std::string& path, std::string_view text) {
  const std::string draft = path + ".draft" + std::to_string(gettid());
  return OpenFile(draft, O_WRONLY | O_CREAT | O_TRUNC).write(text) &&
         std::rename(draft.c_str(), path.c_str()) == 0;
}

}  // namespace kernfit::probe

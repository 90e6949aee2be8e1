// Zip and tar archives and compressed files, read from memory in one pass.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include <memory>
#include <optional>
#include <string>

#include "load/compressed_stream.h"
#include "load/libarchive.h"

namespace kernfit {

// Unlike std::string, it grows without clearing its bytes.
using MemberData = llvm::SmallVector<char, 0>;

bool is_zip(Bytes start);
// A zip or tar archive, or a compressed file.
bool is_archive(Bytes start);

class ArchiveReader {
 public:
  explicit ArchiveReader(Bytes file);

  // Moves to the next regular file. False at the end. After an error, the rest cannot be read.
  bool next_member();
  // Empty for the content of a compressed file that is not an archive.
  const std::string& name() const { return name_; }
  // What the archive declares, if it does.
  std::optional<uint64_t> size() const { return size_; }
  // Goes on unpacking the member until `data` holds `most` bytes, or all of it.
  void read(MemberData& data, uint64_t most);
  // How far into the file it has read.
  size_t position() const;

 private:
  bool find_next_member();

  std::unique_ptr<CompressedStream> stream_;
  ArchiveHandle archive_;
  std::string name_;
  std::optional<uint64_t> size_;
};

}  // namespace kernfit

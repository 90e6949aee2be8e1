#pragma once

#include <memory>

#include "support/bytes.h"

namespace kernfit {

// By gzip, bzip2, xz, zstd or lz4.
bool is_compressed(Bytes start);

// The content of a compressed file, a portion at a time.
class CompressedStream {
 public:
  static std::unique_ptr<CompressedStream> open(Bytes file);

  CompressedStream() = default;
  CompressedStream(const CompressedStream&) = delete;
  CompressedStream& operator=(const CompressedStream&) = delete;
  virtual ~CompressedStream() = default;

  // Valid until the next call. Empty at the end, by when the file's checksum has been verified.
  virtual Bytes next() = 0;
  // How far into the file it has read.
  virtual size_t position() const = 0;
};

}  // namespace kernfit

#include "load/compressed_stream.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "load/libarchive.h"

namespace kernfit {
namespace {

constexpr size_t input_portion = 1 << 20;

bool is_gzip(Bytes start) { return start.starts_with("\x1f\x8b\x08"); }

// libarchive's gzip filter ignores the checksum, so a flipped bit would pass for a kernel's figure.
class GzipStream final : public CompressedStream {
 public:
  explicit GzipStream(Bytes file) : file_(file) {
    constexpr int gzip_wrapper = 16;
    if (inflateInit2(&zlib_, MAX_WBITS + gzip_wrapper) != Z_OK) fail("there is no memory to inflate it");
  }
  ~GzipStream() override { inflateEnd(&zlib_); }

  Bytes next() override {
    zlib_.next_out = reinterpret_cast<Bytef*>(output_.data());
    zlib_.avail_out = static_cast<uInt>(output_.size());
    while (!ended_ && zlib_.avail_out == output_.size()) {
      const Bytes input = file_.substr(position_, input_portion);
      zlib_.next_in = reinterpret_cast<const Bytef*>(input.data());
      zlib_.avail_in = static_cast<uInt>(input.size());
      const int status = inflate(&zlib_, Z_NO_FLUSH);
      position_ += input.size() - zlib_.avail_in;
      if (status == Z_STREAM_END) {
        // Parallel compressors write several streams in a row.
        ended_ = !is_gzip(file_.substr(position_));
        inflateReset(&zlib_);
      } else if (status != Z_OK) {
        fail("gzip: {}", zlib_.msg != nullptr ? zlib_.msg : "the data ends early");
      }
    }
    return {output_.data(), output_.size() - zlib_.avail_out};
  }

  size_t position() const override { return position_; }

 private:
  Bytes file_;
  size_t position_ = 0;
  bool ended_ = false;
  z_stream zlib_{};
  std::array<char, 64 << 10> output_;
};

class FilteredStream final : public CompressedStream {
 public:
  explicit FilteredStream(Bytes file) {
    archive_entry* entry = nullptr;
    if (archive_read_open_memory2(handle_.get(), file.data(), file.size(), input_portion) != ARCHIVE_OK)
      throw Error(last_error(handle_));
    if (archive_filter_code(handle_.get(), 0) == ARCHIVE_FILTER_NONE) fail("its header is not valid");
    if (archive_read_next_header(handle_.get(), &entry) < ARCHIVE_OK) throw Error(last_error(handle_));
  }

  Bytes next() override {
    if (archive_format(handle_.get()) == ARCHIVE_FORMAT_EMPTY) return {};
    const void* data = nullptr;
    size_t size = 0;
    la_int64_t offset = 0;
    if (archive_read_data_block(handle_.get(), &data, &size, &offset) < ARCHIVE_OK)
      throw Error(last_error(handle_));
    return {static_cast<const char*>(data), size};
  }

  size_t position() const override { return static_cast<size_t>(archive_filter_bytes(handle_.get(), -1)); }

 private:
  ArchiveHandle handle_ = new_archive_handle(
      {archive_read_support_format_raw, archive_read_support_format_empty, archive_read_support_filter_bzip2,
       archive_read_support_filter_xz, archive_read_support_filter_zstd, archive_read_support_filter_lz4});
};

}  // namespace

bool is_compressed(Bytes start) {
  const bool bzip2 = start.starts_with("BZh") && start.size() >= 10 && start.substr(4).starts_with("1AY&SY");
  return bzip2 || is_gzip(start) || start.starts_with("\xfd\x37zXZ") ||
         start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x04\x22\x4d\x18");
}

std::unique_ptr<CompressedStream> CompressedStream::open(Bytes file) {
  if (is_gzip(file)) return std::make_unique<GzipStream>(file);
  return std::make_unique<FilteredStream>(file);
}

}  // namespace kernfit

#include "load/archive_reader.h"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

// libarchive inflates all that it is fed, so small portions keep a look at a member's start cheap.
constexpr size_t zip_portion = 4 << 10;
constexpr size_t stream_portion = 1 << 20;

bool is_tar(Bytes start) { return start.size() >= 512 && start.substr(257).starts_with("ustar"); }

bool is_compressed(Bytes start) {
  const bool bzip2 = start.starts_with("BZh") && start.size() >= 10 && start.substr(4).starts_with("1AY&SY");
  return bzip2 || start.starts_with("\x1f\x8b\x08") || start.starts_with("\xfd\x37zXZ") ||
         start.starts_with("\x28\xb5\x2f\xfd") || start.starts_with("\x04\x22\x4d\x18");
}

// A libarchive that lacks a decoder answers with a warning, and would run an outside program for it.
void enable(archive* reader, std::initializer_list<int (*)(archive*)> features) {
  for (const auto feature : features) {
    if (feature(reader) != ARCHIVE_OK) fail("this build's libarchive lacks one of its decoders");
  }
}

}  // namespace

bool is_zip(Bytes start) { return start.starts_with("PK\3\4"); }

bool is_archive(Bytes start) { return is_zip(start) || is_tar(start) || is_compressed(start); }

ArchiveReader::ArchiveReader(Bytes file) : archive_(archive_read_new(), archive_read_free) {
  archive* reader = archive_.get();
  const bool zip = is_zip(file);
  enable(reader, {zip ? archive_read_support_format_zip_seekable : archive_read_support_format_tar});
  if (is_compressed(file)) {
    enable(reader, {archive_read_support_format_raw, archive_read_support_filter_gzip,
                    archive_read_support_filter_bzip2, archive_read_support_filter_xz,
                    archive_read_support_filter_zstd, archive_read_support_filter_lz4});
  }
  if (archive_read_open_memory2(reader, file.data(), file.size(), zip ? zip_portion : stream_portion) ==
      ARCHIVE_OK)
    return;
  fail("the archive is damaged or cut short: {}", zip ? "its list of members is missing" : last_error());
}

bool ArchiveReader::next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    // A warning is about a name or an attribute, and leaves the data readable.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
      fail("the archive is damaged or cut short{}: {}", name_.empty() ? "" : " at or after " + name_,
           last_error());
    }
    if (archive_entry_filetype(entry) != AE_IFREG) continue;
    const char* path = archive_entry_pathname(entry);
    if (path == nullptr) path = archive_entry_pathname_utf8(entry);
    name_ = path != nullptr ? path : formatted("member {}", archive_file_count(archive_.get()));
    if (archive_format(archive_.get()) == ARCHIVE_FORMAT_RAW) name_.clear();
    size_.reset();
    if (archive_entry_size_is_set(entry) != 0) size_ = static_cast<uint64_t>(archive_entry_size(entry));
    return true;
  }
}

void ArchiveReader::read(MemberData& data, uint64_t most) {
  while (data.size() < most) {
    // Room follows the bytes that arrive, not the size that a header claims.
    const size_t have = data.size();
    data.resize_for_overwrite(std::min<uint64_t>(most, have + stream_portion));
    const la_ssize_t count = archive_read_data(archive_.get(), data.data() + have, data.size() - have);
    if (count < 0) fail("it cannot be unpacked: {}", last_error());
    data.truncate(have + static_cast<size_t>(count));
    if (count == 0) return;
  }
}

size_t ArchiveReader::position() const {
  return static_cast<size_t>(archive_filter_bytes(archive_.get(), -1));
}

std::string ArchiveReader::last_error() const {
  const char* message = archive_error_string(archive_.get());
  return message != nullptr ? std::string(trimmed(message)) : "its data ends early or is not valid";
}

}  // namespace kernfit

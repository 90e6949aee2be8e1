#include "load/archive_reader.h"

#include <archive_entry.h>

#include <algorithm>
#include <cerrno>
#include <clocale>

namespace kernfit {
namespace {

// libarchive inflates all that it is fed, so small portions keep a look at a member's start cheap.
constexpr size_t zip_portion = 4 << 10;
constexpr size_t stream_portion = 1 << 20;

bool is_tar(Bytes start) { return start.size() >= 512 && start.substr(257).starts_with("ustar"); }

ArchiveHandle handle_for(Bytes file) {
  if (is_zip(file)) return new_archive_handle({archive_read_support_format_zip_seekable});
  if (is_tar(file)) return new_archive_handle({archive_read_support_format_tar});
  return new_archive_handle(
      {archive_read_support_format_tar, archive_read_support_format_raw, archive_read_support_format_empty});
}

// An exception must not pass through libarchive's frames.
la_ssize_t feed(archive* reader, void* stream, const void** data) {
  try {
    const Bytes portion = static_cast<CompressedStream*>(stream)->next();
    *data = portion.data();
    return static_cast<la_ssize_t>(portion.size());
  } catch (const Error& error) {
    archive_set_error(reader, EILSEQ, "%s", error.what());
    return ARCHIVE_FATAL;
  }
}

// libarchive drops a name that the thread's locale cannot spell.
int read_header_in_utf8(archive* reader, archive_entry** entry) {
#ifdef _WIN32
  return archive_read_next_header(reader, entry);
#else
  static const auto utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  const auto before = uselocale(utf8);
  const int status = archive_read_next_header(reader, entry);
  uselocale(before);
  return status;
#endif
}

constexpr std::string_view damaged = "the archive is damaged or cut short";

}  // namespace

bool is_zip(Bytes start) { return start.starts_with("PK\3\4"); }

bool is_archive(Bytes start) { return is_zip(start) || is_tar(start) || is_compressed(start); }

ArchiveReader::ArchiveReader(Bytes file) : archive_(handle_for(file)) {
  const bool zip = is_zip(file);
  if (!zip && !is_tar(file))
    stream_ = at_place([] { return damaged; }, [&] { return CompressedStream::open(file); });
  const int status = stream_ ? archive_read_open(archive_.get(), stream_.get(), nullptr, feed, nullptr)
                             : archive_read_open_memory2(archive_.get(), file.data(), file.size(),
                                                         zip ? zip_portion : stream_portion);
  if (status != ARCHIVE_OK)
    fail("{}: {}", damaged, zip ? "its list of members is missing" : last_error(archive_));
}

bool ArchiveReader::next_member() {
  if (at_place([&] { return formatted("{}{}{}", damaged, name_.empty() ? "" : " at or after ", name_); },
               [&] { return find_next_member(); }))
    return true;
  // The checksum comes after a tar's end. An unrelated compressed file is left unread.
  if (stream_ && archive_format(archive_.get()) != ARCHIVE_FORMAT_RAW) {
    at_place([] { return damaged; },
             [&] {
               while (!stream_->next().empty()) {
               }
             });
  }
  return false;
}

bool ArchiveReader::find_next_member() {
  for (archive_entry* entry = nullptr;;) {
    const int status = read_header_in_utf8(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return false;
    // A warning is about a name or an attribute, and leaves the data readable.
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) throw Error(last_error(archive_));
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
    if (count < 0) fail("it cannot be unpacked: {}", last_error(archive_));
    data.truncate(have + static_cast<size_t>(count));
    if (count == 0) return;
  }
}

size_t ArchiveReader::position() const {
  return stream_ ? stream_->position() : static_cast<size_t>(archive_filter_bytes(archive_.get(), -1));
}

}  // namespace kernfit

#pragma once

#include <archive.h>

#include <memory>

#include "support/error.h"
#include "support/text.h"

namespace kernfit {

using ArchiveHandle = std::unique_ptr<archive, int (*)(archive*)>;

// A libarchive that lacks a decoder answers with a warning, and would run an outside program for it.
inline ArchiveHandle new_archive_handle(std::initializer_list<int (*)(archive*)> features) {
  ArchiveHandle handle(archive_read_new(), archive_read_free);
  for (const auto enable : features) {
    if (enable(handle.get()) != ARCHIVE_OK) fail("this build's libarchive lacks one of its decoders");
  }
  return handle;
}

inline std::string last_error(const ArchiveHandle& handle) {
  const char* message = archive_error_string(handle.get());
  return message != nullptr ? std::string(trimmed(message)) : "its data ends early or is not valid";
}

}  // namespace kernfit

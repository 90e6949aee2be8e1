#pragma once

#include "load/load.h"
#include "support/files.h"

namespace kernfit {

// The bytes of a file, or of a member of an archive.
struct Blob {
  Bytes bytes;
  Place place;
  const MappedFile* mapping = nullptr;
  int depth = 0;       // How many archives it is inside.
  bool named = false;  // By the user, and not found in a folder or an archive.

  // Keeps resident memory small while a large file is read.
  void release(Bytes part) const {
    if (mapping != nullptr) mapping->release(part);
  }
};

// This much of a file's start tells its kind.
constexpr size_t telling_bytes = 1024;
// Whether a file that starts like this is worth reading whole.
bool is_recognised(const Blob& start);

// Nothing for a kind of file that cannot hold CUDA code.
std::optional<Program> load_blob(const Blob& blob, const LoadOptions& options);
// For a file that the user did not name: damage is an error only where it shows signs of CUDA.
Program load_if_cuda(const Blob& blob, const LoadOptions& options);
// Throws for an archive that lies inside too many others.
void require_room_to_nest(const Blob& archive);

// Runs `load` for each index in parallel, and joins the results in order.
Program load_each(size_t count, const std::function<Program(size_t)>& load);
// Turns an error into a program that holds only its message.
Program or_error(const std::string& input, const std::function<Program()>& load);

}  // namespace kernfit

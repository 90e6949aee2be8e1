// Fatbin containers and their entries. docs/formats.md has the layout.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "model/program.h"
#include "support/bytes.h"

namespace kernfit {

enum class Compression : uint8_t { none, lz4, zstd };

struct FatbinEntry {
  CodeKind kind = CodeKind::other;
  Compression compression = Compression::none;
  Arch arch;
  Bytes payload;
  uint64_t size = 0;  // Once decompressed.
  Bytes options;      // For PTX, what nvcc passes on to ptxas.
};

bool is_fatbin(Bytes start);

// Called with each stretch of a section that a walk has finished with.
using Passed = std::function<void(Bytes)>;

// The containers of a section that holds nothing else. Anything but containers and padding is an error.
std::vector<Bytes> split_containers(Bytes section, const Passed& passed);
// The containers among other data.
std::vector<Bytes> search_containers(Bytes section, const Passed& passed);

std::vector<FatbinEntry> read_entries(Bytes container, const Passed& passed);

}  // namespace kernfit

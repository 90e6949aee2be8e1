#pragma once

#include <functional>
#include <memory>

#include "read/fatbin.h"

namespace kernfit {

inline constexpr uint64_t largest_fatbin_entry = uint64_t{1} << 30;

// Decompresses fatbin entries into memory that it borrows from a pool. Each result lasts until the next call.
class Decompressor {
 public:
  Decompressor();
  Decompressor(const Decompressor&) = delete;
  Decompressor& operator=(const Decompressor&) = delete;
  ~Decompressor();

  Bytes whole(const FatbinEntry& entry);
  // Shows `enough` ever more of the entry's first bytes, until it returns true or the entry ends.
  void preview(const FatbinEntry& entry, const std::function<bool(Bytes)>& enough);

  struct Workspace;

 private:
  char* reserve(uint64_t size);

  std::unique_ptr<Workspace> workspace_;
  std::unique_ptr<Workspace> large_;
};

}  // namespace kernfit

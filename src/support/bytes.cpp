#include "support/bytes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/LEB128.h>
#include <llvm/Support/xxhash.h>

namespace kernfit {
namespace {

template <class Decode>
auto read_leb(Cursor& cursor, Bytes rest, const char* what, Decode decode) {
  const auto bytes = llvm::arrayRefFromStringRef(rest);
  unsigned size = 0;
  const char* problem = nullptr;
  const auto value = decode(bytes.begin(), &size, bytes.end(), &problem);
  if (problem != nullptr) fail("{} at offset {:#x}: {}", what, cursor.offset(), problem);
  cursor.take(size);
  return value;
}

}  // namespace

uint64_t Cursor::uleb() { return read_leb(*this, bytes_.substr(offset_), what_, llvm::decodeULEB128); }
int64_t Cursor::sleb() { return read_leb(*this, bytes_.substr(offset_), what_, llvm::decodeSLEB128); }

uint64_t hash_bytes(Bytes bytes) { return llvm::xxh3_64bits(llvm::StringRef(bytes)); }

std::string digest(Bytes bytes) {
  const llvm::XXH128_hash_t hash = llvm::xxh3_128bits(llvm::arrayRefFromStringRef(bytes));
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace kernfit

// Every offset that comes from a file is checked here, and nowhere else.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "support/error.h"

namespace kernfit {

static_assert(std::endian::native == std::endian::little, "CUDA's formats are read in place");

using Bytes = std::string_view;

[[noreturn, gnu::cold]] inline void fail_cut(const char* what, uint64_t offset, uint64_t size,
                                             uint64_t have) {
  fail("{} is cut short: it needs {} bytes at offset {:#x}, where {} remain", what, size, offset,
       have > offset ? have - offset : 0);
}

inline Bytes slice(Bytes bytes, uint64_t offset, uint64_t size, const char* what) {
  if (offset > bytes.size() || size > bytes.size() - offset) fail_cut(what, offset, size, bytes.size());
  return {bytes.data() + offset, size};
}

template <class T>
T value_at(Bytes bytes, uint64_t offset, const char* what) {
  T value;
  std::memcpy(&value, slice(bytes, offset, sizeof value, what).data(), sizeof value);
  return value;
}

inline std::string_view string_at(Bytes table, uint64_t offset, const char* what) {
  const size_t end = table.find('\0', offset);
  if (end == Bytes::npos) fail("{} at offset {:#x} is outside its string table", what, offset);
  return table.substr(offset, end - offset);
}

class Cursor {
 public:
  Cursor(Bytes bytes, const char* what) : bytes_(bytes), what_(what) {}

  bool done() const { return offset_ == bytes_.size(); }
  size_t offset() const { return offset_; }
  size_t remaining() const { return bytes_.size() - offset_; }

  Bytes take(uint64_t size) {
    const Bytes taken = slice(bytes_, offset_, size, what_);
    offset_ += size;
    return taken;
  }
  template <class T>
  T read() {
    return value_at<T>(take(sizeof(T)), 0, what_);
  }
  std::string_view string() {
    const std::string_view text = string_at(bytes_, offset_, what_);
    offset_ += text.size() + 1;
    return text;
  }
  uint64_t uleb();
  int64_t sleb();

 private:
  Bytes bytes_;
  size_t offset_ = 0;
  const char* what_;
};

constexpr int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

uint64_t hash_bytes(Bytes bytes);
// 128 bits in hexadecimal, for keys that must not collide.
std::string digest(Bytes bytes);

}  // namespace kernfit

// Memory holds pointers, so a sample must come back at the addresses that it had in the program.
#pragma once

#include <span>

#include "probe/driver.h"

namespace kernfit::worker {

struct Span {
  uint64_t begin = 0;
  uint64_t end = 0;
  bool on_host = false;

  uint64_t size() const { return end - begin; }
};

// The allocations among `regions`, widened to multiples of `unit` and joined where they then overlap.
std::vector<Span> spans_of(std::span<const protocol::Region> regions, uint64_t unit);

// The addresses that samples need. They cannot be held in advance: the driver notes which are taken when it
// starts, and never gives those out.
class AddressSpace {
 public:
  explicit AddressSpace(std::span<const protocol::Trial> trials);

  bool covers(std::span<const protocol::Trial> trials) const;
  // Before the driver is loaded. False if this process uses some of them, or soon may.
  bool is_free() const;
  // After cuInit, and before a context takes addresses of its own.
  void reserve();
  // Throws unless those of `sample` are reserved.
  void require(const protocol::Sample& sample) const;

 private:
  struct Window {
    Span span;
    bool reserved = false;
  };

  std::vector<Window> windows_;
};

// Physical memory behind reserved addresses, on the device or the host as it was in the program.
class Mapping {
 public:
  Mapping(const Span& span, CUdevice device);
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping();

  static uint64_t granularity(CUdevice device);

 private:
  Span span_;
};

}  // namespace kernfit::worker

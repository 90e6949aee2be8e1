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

// Keeps the loader and the driver away from the addresses that samples need.
class AddressSpace {
 public:
  // Call it before the driver is loaded.
  explicit AddressSpace(std::span<const protocol::Trial> trials);

  // False if this process already uses some of them. Another process is laid out differently.
  bool is_free() const { return free_; }
  // Hands over the addresses that `sample` needs to the driver. Throws if it will not take them.
  void reserve(const protocol::Sample& sample);

 private:
  struct Window {
    Span span;
    bool held = false;
    bool reserved = false;
  };

  std::vector<Window> windows_;
  bool free_ = true;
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

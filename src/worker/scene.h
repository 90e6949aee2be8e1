#pragma once

#include <list>
#include <optional>

#include "probe/disk.h"
#include "worker/address_space.h"
#include "worker/loaded_kernel.h"
#include "worker/utility_kernels.h"

namespace kernfit::worker {

// Device memory, or pinned host memory where the device is full.
class Buffer {
 public:
  explicit Buffer(uint64_t size);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer();

  CUdeviceptr address() const { return address_; }

 private:
  CUdeviceptr address_ = 0;
  void* host_ = nullptr;
};

// A sample's memory on the GPU, with copies of how it was before and after the program's own launch.
class Scene {
 public:
  Scene(const protocol::Trial& trial, const std::string& folder, CUdevice device,
        const UtilityKernels& utilities);

  void restore(const LoadedKernel& kernel);
  // Compares all memory with what the program's own launch left.
  protocol::Difference compare(const LoadedKernel& kernel);

 private:
  // Offsets of one region in the copies and in the marks.
  struct Slot {
    uint64_t before = 0;
    uint64_t after = 0;
    uint64_t marks = 0;
    bool expected_to_change = false;
    bool dirty = true;
  };

  void upload(const protocol::Region& region, const protocol::Chunks& chunks, uint64_t offset);
  void read_chunk(int64_t offset, size_t size);
  protocol::Difference measure(size_t index, CUdeviceptr address, const uint8_t* marks);

  const protocol::Trial& trial_;
  const UtilityKernels& utilities_;
  probe::OpenFile store_;
  std::list<Mapping> mappings_;
  std::vector<Slot> slots_;
  std::optional<Buffer> copies_;
  uint64_t marks_offset_ = 0;
  std::vector<uint8_t> marks_;
  std::string chunk_;
};

}  // namespace kernfit::worker

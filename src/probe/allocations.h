#pragma once

#include <cupti.h>

#include <map>
#include <mutex>
#include <span>

#include "probe/protocol.h"

namespace kernfit::probe {

// All memory that kernels can reach: plain, pooled, virtual, managed and mapped from the host.
class Allocations {
 public:
  static std::span<const CUpti_CallbackId> callback_ids();

  // Takes the exit of a driver call that succeeded.
  void follow(CUpti_CallbackId id, const void* parameters);
  // By address, without their content.
  std::vector<protocol::Region> regions() const;
  void forget(CUcontext context);

 private:
  struct Entry {
    uint64_t size = 0;
    bool on_host = false;
    CUcontext owner = nullptr;  // Null for memory that outlives its context.
  };

  void add(uint64_t address, Entry entry);
  void add_host(void* host, uint64_t size);
  void remove(uint64_t address, uint64_t size = 1);

  mutable std::mutex mutex_;
  std::map<uint64_t, Entry> entries_;
};

}  // namespace kernfit::probe

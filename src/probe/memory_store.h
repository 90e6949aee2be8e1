#pragma once

#include <functional>
#include <unordered_map>

#include "probe/protocol.h"

namespace kernfit::probe {

// Copies device memory into a file. A chunk that is all zeros, or as it was last time, takes no room.
class MemoryStore {
 public:
  using Look = std::function<void(uint64_t address, std::string_view bytes)>;

  MemoryStore(std::string path, uint64_t most_bytes) : path_(std::move(path)), most_bytes_(most_bytes) {}

  // Shows each chunk to `look`. Empty where the driver cannot read the region. Throws if the store is full.
  protocol::Chunks save(const protocol::Region& region, const Look& look = nullptr);

 private:
  struct Copy {
    int64_t offset = 0;
    size_t size = 0;
  };

  std::string path_;
  uint64_t most_bytes_;
  std::unordered_map<uint64_t, Copy> latest_;  // By address.
  std::string fetched_;
  std::string earlier_;
};

// Follows every value that could be a pointer, as a conservative garbage collector does.
class Reach {
 public:
  // `regions` are sorted by address.
  explicit Reach(const std::vector<protocol::Region>& regions)
      : regions_(regions), reached_(regions.size()) {}

  void scan(uint64_t address, std::string_view bytes, size_t alignment);
  void add(size_t region);
  // The next region that was reached and not yet handed out, or null.
  const protocol::Region* next();

 private:
  const std::vector<protocol::Region>& regions_;
  std::vector<bool> reached_;
  std::vector<size_t> waiting_;
};

}  // namespace kernfit::probe

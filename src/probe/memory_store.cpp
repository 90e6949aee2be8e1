#include "probe/memory_store.h"

#include <fcntl.h>

#include <cstring>

#include "probe/disk.h"
#include "probe/driver.h"

namespace kernfit::probe {
namespace {

bool all_zeros(std::string_view bytes) {
  return bytes[0] == 0 && std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0;
}

}  // namespace

protocol::Chunks MemoryStore::save(const protocol::Region& region, const Look& look) {
  const OpenFile file(path_, O_RDWR | O_CREAT | O_APPEND);
  fetched_.resize(protocol::chunk_bytes);
  earlier_.resize(protocol::chunk_bytes);
  protocol::Chunks chunks;
  for (uint64_t address = region.address; region.holds(address); address += protocol::chunk_bytes) {
    const size_t size = std::min(protocol::chunk_bytes, region.address + region.size - address);
    if (CU(cuMemcpy)(reinterpret_cast<CUdeviceptr>(fetched_.data()), address, size) != CUDA_SUCCESS)
      return {};
    const std::string_view bytes(fetched_.data(), size);
    if (all_zeros(bytes)) {
      chunks.push_back(protocol::zero_chunk);
      continue;
    }
    if (look) look(address, bytes);
    Copy& copy = latest_[address];
    if (copy.size != size || !file.read_at(copy.offset, earlier_.data(), size) ||
        !earlier_.starts_with(bytes)) {
      const int64_t end = file.size();
      if (static_cast<uint64_t>(end) + size > most_bytes_ || !file.write(bytes))
        throw std::runtime_error("its memory does not fit in the work folder; --work-dir chooses another");
      copy = {end, size};
    }
    chunks.push_back(copy.offset);
  }
  return chunks;
}

void Reach::add(size_t region) {
  if (!reached_[region]) waiting_.push_back(region);
  reached_[region] = true;
}

void Reach::scan(uint64_t address, std::string_view bytes, size_t alignment) {
  // Code that counts from 1, or skips a halo, keeps pointers just outside an array.
  constexpr uint64_t slack = 256;
  if (regions_.empty()) return;
  const uint64_t lowest = regions_.front().address - slack;
  const uint64_t span = regions_.back().address + regions_.back().size + slack - lowest;
  for (size_t at = -address % alignment; at + sizeof(uint64_t) <= bytes.size(); at += alignment) {
    uint64_t value = 0;
    std::memcpy(&value, bytes.data() + at, sizeof value);
    if (value - lowest > span) continue;
    auto region = std::ranges::upper_bound(regions_, value + slack, {}, &protocol::Region::address);
    while (region != regions_.begin()) {
      --region;
      if (region->address + region->size < value) break;
      add(static_cast<size_t>(region - regions_.begin()));
    }
  }
}

const protocol::Region* Reach::next() {
  if (waiting_.empty()) return nullptr;
  const protocol::Region* region = &regions_[waiting_.back()];
  waiting_.pop_back();
  return region;
}

}  // namespace kernfit::probe

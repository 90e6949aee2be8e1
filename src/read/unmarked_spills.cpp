#include "read/unmarked_spills.h"

namespace kernfit {
namespace {

bool may_spill(const LocalAccess& access) {
  return access.frame_offset && access.kind != AccessKind::saved_register &&
         access.kind != AccessKind::argument;
}

void add(SpillBytes& total, const LocalAccess& access, int64_t times) {
  (access.is_store ? total.stores : total.loads) += times * access.bytes;
}

int64_t offset_of(const LocalAccess* access) { return access->frame_offset.value_or(0); }

// The PTX's variables lie in one block of the frame, the depot, and every spill lies outside it.
std::optional<int64_t> find_depot(const std::vector<LocalAccess*>& by_offset, int64_t depot_bytes,
                                  SpillBytes printed) {
  constexpr int64_t alignment = 4;
  SpillBytes outside;
  for (const LocalAccess* access : by_offset) add(outside, *access, 1);
  auto first = by_offset.begin();
  auto last = first;
  for (int64_t start = 0;; start += alignment) {
    for (; last != by_offset.end() && offset_of(*last) - start < depot_bytes; ++last)
      add(outside, **last, -1);
    for (; first != last && offset_of(*first) < start; ++first) add(outside, **first, 1);
    if (outside == printed) return start;
    if (first == by_offset.end()) return std::nullopt;
  }
}

}  // namespace

bool settle_spills(std::vector<LocalAccess>& accesses, int64_t depot_bytes, SpillBytes printed) {
  SpillBytes guessed;
  std::vector<LocalAccess*> by_offset;
  for (LocalAccess& access : accesses) {
    if (access.kind == AccessKind::spill) add(guessed, access, 1);
    if (may_spill(access)) by_offset.push_back(&access);
  }
  std::ranges::sort(by_offset, {}, offset_of);
  const std::optional<int64_t> start = find_depot(by_offset, depot_bytes, printed);
  if (!start) return guessed == printed;
  for (LocalAccess* access : by_offset) {
    if (offset_of(access) < *start || offset_of(access) - *start >= depot_bytes) {
      access->kind = AccessKind::spill;
    } else if (access->kind == AccessKind::spill) {
      access->kind = AccessKind::data;
    }
  }
  return true;
}

}  // namespace kernfit

#include "read/unmarked_spills.h"

namespace kernfit {
namespace {

using Accesses = std::vector<LocalAccess*>;

int64_t offset_of(const LocalAccess* access) { return access->frame_offset.value_or(0); }

Accesses possible_spills(std::vector<LocalAccess>& accesses) {
  Accesses by_offset;
  for (LocalAccess& access : accesses) {
    if (access.frame_offset && access.kind != AccessKind::saved_register &&
        access.kind != AccessKind::argument)
      by_offset.push_back(&access);
  }
  std::ranges::sort(by_offset, {}, offset_of);
  return by_offset;
}

void add(SpillBytes& total, const LocalAccess& access, int64_t times) {
  (access.is_store ? total.stores : total.loads) += times * access.bytes;
}

// The PTX's variables lie in one block of the frame, the depot, and every spill lies outside it. This tries
// each place for it. `count` is told of each access that enters (1) or leaves (-1), and `stop` of each start.
template <class Count, class Stop>
std::optional<int64_t> slide_depot(const Accesses& by_offset, int64_t depot_bytes, Count count, Stop stop) {
  constexpr int64_t alignment = 4;
  auto first = by_offset.begin();
  auto last = first;
  for (int64_t start = 0;; start += alignment) {
    for (; last != by_offset.end() && offset_of(*last) - start < depot_bytes; ++last) count(**last, 1);
    for (; first != last && offset_of(*first) < start; ++first) count(**first, -1);
    if (stop(start)) return start;
    if (first == by_offset.end()) return std::nullopt;
  }
}

bool lies_in(const LocalAccess* access, int64_t start, int64_t bytes) {
  return offset_of(access) >= start && offset_of(access) - start < bytes;
}

}  // namespace

void refine_spills(std::vector<LocalAccess>& accesses, int64_t depot_bytes) {
  if (std::ranges::count(accesses, AccessKind::spill, &LocalAccess::kind) == 0) return;
  const Accesses by_offset = possible_spills(accesses);
  int64_t agreement = 0;
  std::pair<int64_t, int64_t> best{INT64_MIN, 0};
  slide_depot(
      by_offset, depot_bytes,
      [&](const LocalAccess& access, int64_t times) {
        agreement += times * (access.kind == AccessKind::spill ? -access.bytes : access.bytes);
      },
      [&](int64_t start) {
        if (agreement > best.first) best = {agreement, start};
        return false;
      });
  for (LocalAccess* access : by_offset) {
    if (access->kind == AccessKind::data && !lies_in(access, best.second, depot_bytes))
      access->kind = AccessKind::spill;
  }
}

bool settle_spills(std::vector<LocalAccess>& accesses, int64_t depot_bytes, SpillBytes printed) {
  const Accesses by_offset = possible_spills(accesses);
  SpillBytes guessed;
  for (const LocalAccess& access : accesses) {
    if (access.kind == AccessKind::spill) add(guessed, access, 1);
  }
  SpillBytes outside;
  for (const LocalAccess* access : by_offset) add(outside, *access, 1);
  const std::optional<int64_t> start = slide_depot(
      by_offset, depot_bytes, [&](const LocalAccess& access, int64_t times) { add(outside, access, -times); },
      [&](int64_t) { return outside == printed; });
  if (!start) return guessed == printed;
  for (LocalAccess* access : by_offset) {
    if (!lies_in(access, *start, depot_bytes)) {
      access->kind = AccessKind::spill;
    } else if (access->kind == AccessKind::spill) {
      access->kind = AccessKind::data;
    }
  }
  return true;
}

}  // namespace kernfit

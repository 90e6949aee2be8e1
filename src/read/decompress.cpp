#include "read/decompress.h"

#include <llvm/Support/Memory.h>
#include <lz4.h>
#include <zstd.h>
#ifdef __linux__
#include <sys/mman.h>
#endif

#include <condition_variable>
#include <limits>
#include <mutex>

#include "support/parallel.h"

namespace kernfit {

struct Decompressor::Workspace {
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd{nullptr, &ZSTD_freeDCtx};
  llvm::sys::OwningMemoryBlock memory;

  ZSTD_DCtx* context() {
    if (!zstd) zstd.reset(ZSTD_createDCtx());
    return zstd.get();
  }
};

namespace {

using WorkspacePointer = std::unique_ptr<Decompressor::Workspace>;

// Above this an entry waits for one of a few large buffers, which bounds the memory in use.
constexpr uint64_t large_entry = 40 << 20;

class Pool {
 public:
  WorkspacePointer borrow(size_t most_lent) {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return lent_ < most_lent; });
    ++lent_;
    if (idle_.empty()) return std::make_unique<Decompressor::Workspace>();
    WorkspacePointer workspace = std::move(idle_.back());
    idle_.pop_back();
    return workspace;
  }

  void give_back(WorkspacePointer workspace) {
    if (!workspace) return;
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(workspace));
    --lent_;
    returned_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<WorkspacePointer> idle_;
  size_t lent_ = 0;
};

Pool& ordinary_pool() {
  static Pool pool;
  return pool;
}

Pool& large_pool() {
  static Pool pool;
  return pool;
}

size_t checked_zstd(size_t result) {
  if (ZSTD_isError(result) != 0) fail("its zstd data is damaged: {}", ZSTD_getErrorName(result));
  return result;
}

size_t checked_lz4(int result) {
  if (result < 0) fail("its LZ4 data is damaged");
  return static_cast<size_t>(result);
}

void check_size(const FatbinEntry& entry) {
  if (entry.size > largest_fatbin_entry || entry.payload.size() > largest_fatbin_entry) {
    fail("it decompresses to {} bytes, past the limit of 1 GiB for one fatbin entry", entry.size);
  }
}

}  // namespace

Decompressor::Decompressor() : workspace_(ordinary_pool().borrow(std::numeric_limits<size_t>::max())) {}

Decompressor::~Decompressor() {
  ordinary_pool().give_back(std::move(workspace_));
  large_pool().give_back(std::move(large_));
}

char* Decompressor::reserve(uint64_t size) {
  if (size > large_entry && !large_) large_ = large_pool().borrow(std::max(1U, thread_limit() / 2));
  llvm::sys::OwningMemoryBlock& memory = (large_ ? large_ : workspace_)->memory;
  if (memory.allocatedSize() <= size) {
    // Only the pages that are written take memory, so the buffer starts at its full size and never moves.
    const uint64_t capacity = (large_ ? largest_fatbin_entry : large_entry) + 1;
    std::error_code error;
    memory = llvm::sys::OwningMemoryBlock(llvm::sys::Memory::allocateMappedMemory(
        capacity, nullptr, llvm::sys::Memory::MF_READ | llvm::sys::Memory::MF_WRITE, error));
    if (error) fail("there is no memory to decompress it: {}", error.message());
#ifdef __linux__
    constexpr uint64_t small_pages = 1 << 20;  // A tiny input should not wait for a huge page to be cleared.
    madvise(static_cast<char*>(memory.base()) + small_pages, capacity - small_pages, MADV_HUGEPAGE);
#endif
  }
  return static_cast<char*>(memory.base());
}

Bytes Decompressor::whole(const FatbinEntry& entry) {
  if (entry.compression == Compression::none) return entry.payload;
  check_size(entry);
  char* out = reserve(entry.size);
  const Bytes in = entry.payload;
  const size_t size =
      entry.compression == Compression::zstd
          ? checked_zstd(ZSTD_decompressDCtx(workspace_->context(), out, entry.size, in.data(), in.size()))
          : checked_lz4(LZ4_decompress_safe(in.data(), out, static_cast<int>(in.size()),
                                            static_cast<int>(entry.size)));
  if (size != entry.size) fail("it decompresses to {} bytes, but its header says {}", size, entry.size);
  return {out, size};
}

void Decompressor::preview(const FatbinEntry& entry, const std::function<bool(Bytes)>& enough) {
  if (entry.compression == Compression::none) {
    enough(entry.payload);
    return;
  }
  check_size(entry);
  const size_t most = std::min(entry.size, large_entry);
  ZSTD_outBuffer out{reserve(most), 0, 0};
  ZSTD_inBuffer in{entry.payload.data(), entry.payload.size(), 0};
  ZSTD_DCtx_reset(workspace_->context(), ZSTD_reset_session_only);
  // One byte short of a zstd block, so that the next block is not decoded.
  for (size_t wanted = ZSTD_BLOCKSIZE_MAX - 1; out.size < most;
       wanted += std::max<size_t>(ZSTD_BLOCKSIZE_MAX, wanted / 4)) {
    out.size = std::min(wanted, most);
    if (entry.compression == Compression::zstd) {
      checked_zstd(ZSTD_decompressStream(workspace_->context(), &out, &in));
    } else {
      const auto target = static_cast<int>(out.size);
      out.pos = checked_lz4(LZ4_decompress_safe_partial(entry.payload.data(), static_cast<char*>(out.dst),
                                                        static_cast<int>(in.size), target, target));
    }
    if (enough({static_cast<char*>(out.dst), out.pos})) return;
  }
}

}  // namespace kernfit

#include "load/archive.h"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "load/archive_reader.h"
#include "load/logs.h"
#include "load/triton.h"
#include "support/parallel.h"

namespace kernfit {
namespace {

constexpr uint64_t largest_member = uint64_t{4} << 30;
// Only unpacking a compressed file shows its size, so it is refused sooner.
constexpr uint64_t largest_unsized_member = 768 << 20;
constexpr size_t log_piece = 256 << 10;
constexpr size_t release_stretch = 8 << 20;

[[noreturn]] void fail_too_large(uint64_t limit) {
  fail("it unpacks to more than {}: unpack it, and give the file", binary_size(static_cast<int64_t>(limit)));
}

struct Member {
  size_t index = 0;
  std::string name;
  std::string input;  // Such as "a.whl(lib/b.so)".
  MemberData data;    // Empty for an unrelated member.
  std::optional<TritonKernel> triton;
  Program program;

  Bytes bytes() const { return {data.data(), data.size()}; }
};

// One pass over an archive, which threads may share.
struct Pass {
  std::mutex mutex;
  std::optional<ArchiveReader> reader;
  size_t members_passed = 0;
  size_t bytes_released = 0;
};

class ArchiveLoader {
 public:
  ArchiveLoader(const Blob& blob, const LoadOptions& options) : blob_(blob), options_(options) {}

  Program load() {
    // A zip's members unpack independently. A tar is one stream, so threads take turns at it.
    Pass shared;
    parallel_for(thread_limit(), [&](size_t) {
      Pass own;
      while (std::optional<Member> member = take_member(is_zip(blob_.bytes) ? own : shared))
        load_member(std::move(*member));
    });
    blob_.release(blob_.bytes);
    return joined_members();
  }

 private:
  // A member is a file in its own right: two libraries of one wheel are not linked with each other.
  Blob blob_of(const Member& member) const {
    return {member.bytes(),
            {member.input, member.input},
            nullptr,
            blob_.depth + 1,
            blob_.named && member.name.empty()};
  }

  std::optional<Member> take_member(Pass& pass) {
    const std::scoped_lock lock(pass.mutex);
    Member member{.index = next_index_++};
    if (member.index >= end_index_ || !advance(pass, member.index)) return std::nullopt;
    member.name = pass.reader->name();
    member.input =
        member.name.empty() ? blob_.place.input : formatted("{}({})", blob_.place.input, member.name);
    member.program = or_error(member.input, [&] { return unpack_if_wanted(*pass.reader, member); });
    const size_t position = std::min(pass.reader->position(), blob_.bytes.size());
    if (position >= pass.bytes_released + release_stretch) {
      blob_.release(blob_.bytes.substr(pass.bytes_released, position - pass.bytes_released));
      pass.bytes_released = position;
    }
    if (member.program.errors.empty()) return member;
    member.data.clear();
    if (member.name.empty()) end_index_ = 0;  // A compressed file has nothing more, so one error is enough.
    return member;
  }

  bool advance(Pass& pass, size_t index) {
    Program failure = or_error(blob_.place.input, [&] {
      if (!pass.reader) pass.reader.emplace(blob_.bytes);
      while (pass.members_passed <= index && pass.reader->next_member()) ++pass.members_passed;
      return Program();
    });
    if (pass.members_passed > index) return true;
    // Every pass stops at the same place, so they all leave the same ending.
    const std::scoped_lock lock(results_mutex_);
    end_index_ = pass.members_passed;
    ending_ = std::move(failure);
    return false;
  }

  static void unpack_whole(ArchiveReader& reader, Member& member) {
    const uint64_t most = reader.size().value_or(largest_unsized_member);
    if (most > largest_member) fail_too_large(largest_member);
    reader.read(member.data, most + 1);
    if (member.data.size() <= most) return;
    if (!reader.size()) fail_too_large(most);
    fail("it unpacks to more than the {} bytes that the archive declares",
         grouped(static_cast<int64_t>(most)));
  }

  Program read_log(ArchiveReader& reader, Member& member) const {
    const MemberData head = std::exchange(member.data, {});
    MemberData piece;
    uint64_t total = 0;
    const auto next_piece = [&] {
      piece.clear();
      reader.read(piece, log_piece);
      total += piece.size();
      if (total > largest_member) fail_too_large(largest_member);
      return Bytes(piece.data(), piece.size());
    };
    return load_arriving_log({head.data(), head.size()}, next_piece, blob_of(member).place)
        .value_or(Program());
  }

  // A log is read as it unpacks. Any other member that is wanted is left in its data.
  Program unpack_if_wanted(ArchiveReader& reader, Member& member) const {
    reader.read(member.data, telling_bytes);
    const uint64_t size = reader.size().value_or(0);
    const bool recognised = is_recognised(blob_of(member));
    if ((recognised || member.name.empty()) && can_only_be_log(member.bytes()))
      return read_log(reader, member);
    if (recognised) {
      unpack_whole(reader, member);
      return {};
    }
    if (member.name.ends_with(".json") && size <= largest_triton_metadata) {
      reader.read(member.data, largest_triton_metadata + 1);
      member.triton = read_triton_metadata(member.bytes());
    }
    member.data.clear();
    return {};
  }

  void load_member(Member member) {
    if (!member.data.empty()) member.program = load_if_cuda(blob_of(member), options_);
    if (!member.program.has_cuda() && member.program.errors.empty() && !member.triton) return;
    const std::scoped_lock lock(results_mutex_);
    if (member.triton) triton_kernels_[member.name] = *member.triton;
    results_[member.index] = {member.name, std::move(member.program)};
  }

  Program joined_members() {
    Program all;
    for (auto& [index, result] : results_) {
      auto& [name, program] = result;
      const auto triton = triton_kernels_.find(triton_metadata_path(name));
      if (triton != triton_kernels_.end() && program.modules.size() == 1)
        apply_triton_metadata(triton->second, program.modules.front());
      all.absorb(std::move(program));
    }
    all.absorb(std::move(ending_));
    return all;
  }

  const Blob& blob_;
  const LoadOptions& options_;
  std::atomic<size_t> next_index_ = 0;
  std::atomic<size_t> end_index_ = SIZE_MAX;
  std::mutex results_mutex_;
  std::map<size_t, std::pair<std::string, Program>> results_;  // With the member's name, in archive order.
  std::map<std::string, TritonKernel> triton_kernels_;
  Program ending_;  // Holds the error that stopped the reading, if one did.
};

}  // namespace

Program load_archive(const Blob& blob, const LoadOptions& options) {
  return or_error(blob.place.input, [&] {
    require_room_to_nest(blob);
    return ArchiveLoader(blob, options).load();
  });
}

}  // namespace kernfit

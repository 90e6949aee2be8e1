// The few instructions of sm_70 and later that kernfit decodes. docs/formats.md has their fields.
#pragma once

#include <cstdint>

#include "support/bytes.h"

namespace kernfit {

inline constexpr int first_decoded_sm = 70;

class Instruction {
 public:
  static constexpr uint64_t size = 16;
  static constexpr uint32_t stack_pointer = 1;
  static constexpr uint32_t zero_register = 255;

  enum Opcode : uint32_t {
    load_local = 0x983,
    store_local = 0x387,
    store_local_uniform = 0x987,
    call_relative = 0x944,
    call_absolute = 0x943,
    call_relative_register = 0x344,
    call_absolute_register = 0x343,
    branch = 0x947,
    branch_uniform = 0x547,
    branch_indirect = 0x949,
    branch_indirect_uniform = 0x958,
    exit = 0x94d,
    return_to_caller = 0x950,
  };

  Instruction(Bytes code, uint64_t offset)
      : low_(value_at<uint64_t>(code, offset, "an instruction")),
        high_(value_at<uint64_t>(code, offset + 8, "an instruction")),
        offset_(offset) {}

  uint32_t opcode() const { return low_ & 0xfff; }
  uint32_t destination() const { return (low_ >> 16) & 0xff; }
  uint32_t first_source() const { return (low_ >> 24) & 0xff; }
  int32_t immediate() const { return static_cast<int32_t>(low_ >> 32); }
  bool always_runs() const { return ((low_ >> 12) & 0xf) == 7; }
  // Branches, exits and returns have a second predicate.
  bool always_leaves() const { return always_runs() && ((high_ >> 23) & 0xf) == 7; }
  // A branch may also depend on whether the warp has diverged.
  bool always_branches() const { return always_leaves() && opcode() == branch && ((low_ >> 32) & 2) == 0; }
  bool calls() const {
    return opcode() == call_relative || opcode() == call_absolute || opcode() == call_relative_register ||
           opcode() == call_absolute_register;
  }

  bool loads_local() const { return opcode() == load_local; }
  bool stores_local() const { return opcode() == store_local || opcode() == store_local_uniform; }
  bool accesses_local() const { return loads_local() || stores_local(); }
  // At an offset from the stack pointer that is fixed at compile time.
  bool accesses_frame() const {
    const bool uniform = opcode() == store_local_uniform || (loads_local() && ((high_ >> 27) & 1) != 0);
    return accesses_local() && first_source() == stack_pointer && !uniform;
  }
  int64_t access_offset() const { return static_cast<int64_t>(low_) >> 40; }
  int64_t access_bytes() const {
    const uint64_t width = (high_ >> 9) & 7;
    return int64_t{1} << (width < 4 ? width / 2 : width - 2);
  }

  // Of a relative call or a branch.
  uint64_t target(int sm) const {
    auto steps = static_cast<uint64_t>(static_cast<int64_t>(((low_ >> 34) | (high_ << 30)) << 16) >> 16);
    if (sm >= 90) steps = (steps << 8) | destination();
    return offset_ + size + steps * 4;
  }

 private:
  uint64_t low_;
  uint64_t high_;
  uint64_t offset_;
};

}  // namespace kernfit

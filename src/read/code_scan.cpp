#include "read/code_scan.h"

#include <array>
#include <utility>

#include "read/instruction.h"

namespace kernfit {
namespace {

// An opcode is an operation in its low 9 bits, and above them the kind of its second operand.
enum Operation : uint32_t {
  move = 0x002,
  add3 = 0x010,
  shift_add = 0x011,
  logic3 = 0x012,
  multiply_add = 0x024,
  add = 0x035,
  vector_add = 0x036,
};
constexpr uint32_t load_constant = 0xb82;
constexpr uint32_t register_operand = 1;
constexpr uint32_t immediate_operand = 4;

constexpr auto is_call_or_local = [] {
  std::array<bool, 4096> table{};
  for (const uint32_t opcode : {Instruction::load_local, Instruction::store_local, Instruction::call_relative,
                                Instruction::call_relative_register}) {
    table[opcode] = true;
  }
  return table;
}();

// Follows a function's writes to the stack pointer.
class StackPointer {
 public:
  void note_write(const Instruction& instruction) {
    const uint32_t operation = instruction.opcode() & 0x1ff;
    const uint32_t operand = instruction.opcode() >> 9;
    const bool from_itself = instruction.first_source() == Instruction::stack_pointer;
    const bool is_add = operation == add3 || operation == add || operation == vector_add;
    const bool is_move = operation == move || (operation == multiply_add &&
                                               instruction.first_source() == Instruction::zero_register);
    if (!std::exchange(written_, true)) {
      loaded_ = instruction.opcode() == load_constant ||
                (is_move && operand != register_operand && operand != immediate_operand);
    }
    if (is_move) {
      moved_ |= operand == register_operand;
    } else if (is_add && from_itself && operand == immediate_operand) {
      frame_ = std::max(frame_, -int64_t{instruction.immediate()});
    } else if (operation == logic3 && from_itself && operand == immediate_operand) {
      // ptxas counts the most that realigning an 8-aligned stack can cost.
      realignment_ = std::max<int64_t>(-int64_t{instruction.immediate()} - 8, 0);
    } else if (is_add || operation == logic3 || operation == multiply_add || operation == shift_add) {
      computed_ = true;
    }
  }

  bool loaded() const { return loaded_; }
  int64_t frame() const { return frame_ + (computed_ ? 0 : realignment_); }
  // A function that realigned its stack restores the pointer by a move.
  bool dynamic() const { return computed_ || (moved_ && realignment_ == 0); }

 private:
  int64_t frame_ = 0;
  int64_t realignment_ = 0;
  bool written_ = false;
  bool loaded_ = false;
  bool moved_ = false;
  bool computed_ = false;
};

}  // namespace

CodeScan scan_code(Bytes section, uint64_t begin, uint64_t end, int sm) {
  const Bytes code = slice(section, begin, end - begin, "a function's code");
  CodeScan scan;
  StackPointer stack_pointer;
  for (size_t at = 0; at + Instruction::size <= code.size(); at += Instruction::size) {
    uint32_t word = 0;
    std::memcpy(&word, code.data() + at, sizeof word);
    const bool writes_stack_pointer = (word & 0xff0000) == Instruction::stack_pointer << 16;
    if (!writes_stack_pointer && !is_call_or_local[word & 0xfff]) [[likely]]
      continue;

    const Instruction instruction(section, begin + at);
    if (instruction.opcode() == Instruction::call_relative) {
      scan.call_targets.push_back(instruction.target(sm));
    } else if (instruction.opcode() == Instruction::call_relative_register) {
      scan.calls_indirectly = true;
    } else if (instruction.accesses_frame()) {
      (instruction.loads_local() ? scan.frame_loads : scan.frame_stores) += instruction.access_bytes();
      ++scan.frame_accesses;
    } else if (writes_stack_pointer) {
      stack_pointer.note_write(instruction);
    }
  }
  scan.loads_stack_pointer = stack_pointer.loaded();
  scan.frame = stack_pointer.frame();
  scan.dynamic_stack = stack_pointer.dynamic();
  return scan;
}

}  // namespace kernfit

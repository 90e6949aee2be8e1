#include "read/ptx_frame.h"

#include <unordered_set>
#include <utility>

#include "support/text.h"

namespace kernfit {
namespace {

// Stands in for a slot where a pointer leads to the math library's table of 2/pi.
constexpr int64_t reduction_table = -1;

// For the start of each slot that a register may point into, its offset there if that is constant.
using Targets = std::map<int64_t, std::optional<int64_t>>;

struct Address {
  std::string_view base;
  int64_t offset = 0;

  explicit Address(std::string_view operand) : base(operand.substr(0, operand.find('+'))) {
    if (base.size() < operand.size()) offset = to_integer(operand.substr(base.size() + 1)).value_or(0);
  }
};

std::string_view family(const PtxStatement& statement) {
  return statement.operation.substr(0, statement.operation.find('.'));
}

bool is_literal(std::string_view operand) { return is_digit(operand.front()) || operand.front() == '-'; }

int64_t access_bytes(std::string_view operation) {
  const std::string_view type = operation.substr(operation.rfind('.') + 1);
  const int64_t count = contains(operation, ".v4") ? 4 : contains(operation, ".v2") ? 2 : 1;
  return type.empty() ? 0 : count * to_integer(type.substr(1)).value_or(0) / 8;
}

class FrameReader {
 public:
  explicit FrameReader(std::span<const PtxStatement> body) : body_(body) {}

  PtxFrame read() {
    find_slots();
    if (!starts_.empty()) find_computed_registers();
    for (bool changed = !starts_.empty(); std::exchange(changed, false);) {
      for (const PtxStatement& statement : body_) changed |= follow(statement);
    }
    for (const PtxStatement& statement : body_) note_uses(statement);
    return std::move(frame_);
  }

 private:
  void find_slots() {
    int64_t& size = frame_.bytes;
    int64_t alignment = 1;
    for (const PtxStatement& statement : body_) {
      const auto& operands = statement.operands;
      if (statement.operation == ".local" && operands.size() == 5 &&
          operands[3].starts_with("__local_depot")) {
        alignment = std::max<int64_t>(to_integer(operands[1]).value_or(1), 1);
        size = to_integer(operands[4]).value_or(0);
      } else if (family(statement) == "add" && operands.size() == 3 &&
                 (operands[1] == "%SP" || operands[1] == "%SPL")) {
        const int64_t start = to_integer(operands[2]).value_or(-1);
        if (start < 0 || start >= size) continue;
        starts_[start] = 0;
        pointers_[operands[0]][start] = 0;
      }
    }
    for (auto slot = starts_.begin(); slot != starts_.end(); ++slot) {
      const int64_t end = std::next(slot) == starts_.end() ? size : std::next(slot)->first;
      const int64_t most_padding = std::min(alignment, end & -end) - 1;
      slot->second = frame_.slots.size();
      Slot& added = frame_.slots.emplace_back();
      added.bytes = end - slot->first;
      added.least_bytes = std::max<int64_t>(added.bytes - most_padding, 1);
    }
  }

  void find_computed_registers() {
    for (const PtxStatement& statement : body_) {
      const auto& operands = statement.operands;
      const std::string_view kind = family(statement);
      if (operands.empty() || kind == "st" ||
          (kind == "mov" && operands.size() == 2 && is_literal(operands[1])))
        continue;
      // A vector load or an unpacking move sets all but its last operand.
      const size_t results = kind == "ld" || kind == "mov" ? operands.size() - 1 : 1;
      for (size_t i = 0; i < results; ++i) computed_.insert(operands[i]);
    }
  }

  bool stores_constants(const PtxStatement& store) const {
    return std::all_of(store.operands.begin() + 1, store.operands.end(),
                       [&](std::string_view value) { return !computed_.contains(value); });
  }

  Targets targets_of(std::string_view operand) const {
    if (operand.starts_with("__cudart_i2opi")) return {{reduction_table, 0}};
    const auto found = pointers_.find(operand);
    return found == pointers_.end() ? Targets() : found->second;
  }

  // Ignores the order of statements: a register that takes two offsets has no constant one.
  bool follow(const PtxStatement& statement) {
    const std::string_view kind = family(statement);
    const auto& operands = statement.operands;
    const bool copies = kind == "mov" || kind == "cvta" || kind == "cvt" || kind == "selp";
    const bool adds = kind == "add" || kind == "or";
    if (!copies && !adds && kind != "sub" && kind != "mad") return false;
    // The difference of two pointers is a number.
    if (kind == "sub" && operands.size() == 3 && !targets_of(operands[2]).empty()) return false;
    const std::optional<int64_t> step = copies                         ? 0
                                        : adds && operands.size() == 3 ? to_integer(operands[2])
                                                                       : std::nullopt;
    bool changed = false;
    for (size_t i = 1; i < operands.size(); ++i) {
      for (const auto& [start, offset] : targets_of(operands[i])) {
        const auto moved = offset && step ? std::optional(*offset + *step) : std::nullopt;
        const auto [known, added] = pointers_[operands[0]].emplace(start, moved);
        const bool differs = known->second && known->second != moved;
        if (differs) known->second.reset();
        changed |= added || differs;
      }
    }
    return changed;
  }

  Slot& note(const PtxStatement& statement, int64_t start, SlotUse use, Name callee = {}) {
    const size_t index = starts_.at(start);
    for (int line = statement.first_line; line <= statement.last_line; ++line)
      frame_.uses.emplace(line, PtxUse{index, use, family(statement) == "ld", callee});
    Slot& slot = frame_.slots[index];
    slot.use = std::max(slot.use, use);
    slot.holds_constants &= use == SlotUse::fixed_offsets || use == SlotUse::indexed;
    return slot;
  }

  void note_uses(const PtxStatement& statement) {
    const std::string_view kind = family(statement);
    const auto& operands = statement.operands;
    if (statement.operation.ends_with(':') || kind == "bra") reducing_ = false;
    if (kind == "call") return note_call(statement);
    if ((kind != "ld" && kind != "st") || operands.size() < 2) return;
    const Address address(kind == "ld" ? operands.back() : operands.front());
    if (statement.operation.starts_with("ld.param")) {
      for (size_t i = 0; i + 1 < operands.size() && contains(address.base, "_param_"); ++i)
        parameter_offsets_[operands[i]] = address.offset;
    } else if (statement.operation.starts_with("st.param")) {
      frame_.call_lines.insert(statement.first_line);
      for (const auto& target : targets_of(operands[1])) arguments_.push_back(target.first);
    } else {
      note_access(statement, address);
    }
  }

  void note_access(const PtxStatement& statement, const Address& address) {
    const bool is_store = family(statement) == "st";
    const Targets targets = targets_of(address.base);
    for (const auto& [start, offset] : targets) {
      reducing_ |= start == reduction_table;
      if (start == reduction_table) continue;
      const bool fixed = offset && targets.size() == 1;
      Slot& slot = note(statement, start,
                        fixed                   ? SlotUse::fixed_offsets
                        : reducing_ && is_store ? SlotUse::math_library
                                                : SlotUse::indexed);
      slot.holds_constants &= !is_store || (fixed && stores_constants(statement));
      if (!fixed) continue;
      const int64_t at = *offset + address.offset;
      const int64_t end = at + access_bytes(statement.operation);
      if (end <= slot.bytes) slot.least_bytes = std::max(slot.least_bytes, end);
      // Only a structure has members past offset 0, and only a copy keeps their offsets.
      const auto source = parameter_offsets_.find(statement.operands[1]);
      slot.copies_parameter |=
          is_store && at > 0 && source != parameter_offsets_.end() && source->second == at;
    }
    for (size_t i = 1; is_store && i < statement.operands.size(); ++i) {
      for (const auto& target : targets_of(statement.operands[i])) {
        if (target.first != reduction_table) note(statement, target.first, SlotUse::address_stored);
      }
    }
  }

  void note_call(const PtxStatement& call) {
    for (int line = call.first_line; line <= call.last_line; ++line) frame_.call_lines.insert(line);
    const auto named = std::ranges::find_if(
        call.operands, [](std::string_view word) { return !word.starts_with("retval"); });
    const Name callee = named == call.operands.end() || named->starts_with('%') ? Name() : Name(*named);
    for (const int64_t start : arguments_) {
      if (start == reduction_table) continue;
      const SlotUse use = callee.mangled() == "vprintf"                         ? SlotUse::printf_buffer
                          : callee.mangled().starts_with("__internal_trig_red") ? SlotUse::math_library
                                                                                : SlotUse::passed;
      note(call, start, use, callee);
    }
    arguments_.clear();
  }

  std::span<const PtxStatement> body_;
  PtxFrame frame_;
  std::map<int64_t, size_t> starts_;
  std::unordered_map<std::string_view, Targets> pointers_;
  std::unordered_map<std::string_view, int64_t> parameter_offsets_;
  std::unordered_set<std::string_view> computed_;  // Registers that ever hold more than a literal.
  std::vector<int64_t> arguments_;                 // The slots whose addresses the next call takes.
  bool reducing_ = false;                          // This block has read the reduction table.
};

}  // namespace

PtxFrame read_ptx_frame(std::span<const PtxStatement> body) { return FrameReader(body).read(); }

}  // namespace kernfit

#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "support/bytes.h"

namespace kernfit {

// An instruction, a declaration or a label.
struct PtxStatement {
  int first_line = 0;
  int last_line = 0;
  std::string_view operation;  // Such as "st.local.f32"; a label keeps its colon.
  // Brackets and commas are dropped, so "[%rd1+8], {%f1, %f2}" gives "%rd1+8", "%f1" and "%f2".
  std::vector<std::string_view> operands;
};

// The PTX that a cubin with line information embeds, one NUL-terminated string a line.
class PtxText {
 public:
  explicit PtxText(Bytes section);

  // Nothing where this unit does not define the function.
  std::optional<std::vector<PtxStatement>> body_of(std::string_view function) const;
  bool in_vtable(std::string_view function) const { return vtable_entries_.contains(function); }

 private:
  std::vector<std::string_view> lines_;
  std::unordered_map<std::string_view, size_t> bodies_;  // The index of the line with the opening brace.
  std::unordered_set<std::string_view> vtable_entries_;
};

}  // namespace kernfit

#pragma once

#include <map>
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
  // A device link adds a suffix for each unit.
  static constexpr std::string_view section_name = ".nv_debug_ptx_txt";

  // The bytes of each result and parameter, such as "(4,)(8,4,)". ptxas matches a call through a pointer with
  // its possible callees by these.
  struct Prototypes {
    std::string own;
    std::vector<std::string> called;
  };

  explicit PtxText(Bytes section);

  // Nothing where this unit does not define the function.
  std::optional<std::vector<PtxStatement>> body_of(std::string_view function) const;
  std::optional<Prototypes> prototypes_of(std::string_view function) const;
  bool in_vtable(std::string_view function) const { return vtable_entries_.contains(function); }
  // All that it declares, and whether each is a kernel.
  const std::map<std::string_view, bool>& functions() const { return functions_; }
  // Those whose address is part of a variable's first value.
  std::vector<std::string_view> functions_in_tables() const;

 private:
  // Indexes of lines.
  struct Definition {
    size_t name = 0;
    size_t brace = 0;
    std::vector<size_t> call_prototypes;
  };

  const Definition* find(std::string_view function) const;

  std::vector<std::string_view> lines_;
  std::unordered_map<std::string_view, Definition> definitions_;
  std::map<std::string_view, bool> functions_;
  std::unordered_set<std::string_view> vtable_entries_;
};

}  // namespace kernfit

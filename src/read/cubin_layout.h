#pragma once

#include <span>
#include <vector>

#include "model/arch.h"
#include "read/cubin_file.h"

namespace kernfit {

// The code of one function: a whole section's owner, or a callee embedded in that section.
struct Body {
  std::string_view name;
  uint32_t symbol = 0;
  uint64_t begin = 0;
  uint64_t end = 0;  // The owner's own code ends where its first embedded callee begins.

  // ptxas reports nothing for these routines, and charges their spills to the owner.
  bool charged_to_owner() const { return name.starts_with("__cuda_"); }
};

// A `.text.*` section, and the sections that describe it.
struct TextSection {
  uint32_t index = 0;
  size_t first_body = 0;  // Its owner. The embedded callees follow, in the order of their addresses.
  size_t body_count = 0;
  Bytes attributes;
  Bytes compiler_constants;
  int64_t shared = 0;
  int64_t constant = 0;
  int64_t local = 0;
};

// Which functions a cubin holds, and where. A body's index is that of its function in the module.
struct CubinLayout {
  Arch arch;
  std::vector<TextSection> texts;
  std::vector<Body> bodies;
  std::vector<int> body_of_symbol;  // -1 for other symbols.

  explicit CubinLayout(const CubinFile& file);

  std::span<const Body> bodies_of(const TextSection& text) const {
    return std::span(bodies).subspan(text.first_body, text.body_count);
  }
  size_t body_at(const TextSection& text, uint64_t offset) const;
};

// The offsets of the instructions that ptxas 12.6 and later mark as spills or refills.
std::vector<uint32_t> spill_marks(const TextSection& text);
// Such as 130 for the CUDA 13.0 that compiled it.
int toolkit_of(const CubinFile& file, const TextSection& text);

inline constexpr int first_toolkit_with_spill_marks = 126;

}  // namespace kernfit

#pragma once

#include "model/program.h"
#include "support/bytes.h"

namespace kernfit {

struct CubinOptions {
  bool keep_image = false;
  bool hash_code = false;  // Relocatable code is always hashed, to compare duplicate definitions.
};

// The figures as the cubin records them. Linking completes the stacks and the relocatable figures.
Module read_cubin(Bytes image, CubinOptions options = {});

// A cubin's section names, from its first bytes alone, so that a search can drop it early.
struct NamePreview {
  enum State : uint8_t { complete, needs_more, unavailable } state;
  Bytes names;
};
NamePreview preview_section_names(Bytes start);

}  // namespace kernfit

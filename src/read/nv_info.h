// The records of `.nv.info`, `.nv.info.<function>` and `.nv.compat`.
#pragma once

#include <cstdint>

#include "support/bytes.h"

namespace kernfit {

enum class AttributeId : uint8_t {
  max_threads = 0x05,
  arch_specific = 0x09,  // In `.nv.compat`, which has its own numbers.
  external_callees = 0x0f,
  required_block = 0x10,
  frame = 0x11,
  stack = 0x12,
  parameter_bytes = 0x19,
  register_cap = 0x1b,
  return_stack = 0x1e,
  registers = 0x2f,
  toolkit = 0x37,
  cluster = 0x3d,
  needs_cluster = 0x3e,
  max_cluster_blocks = 0x3f,
  barriers = 0x4c,
  annotations = 0x55,
  grid_counts_clusters = 0x5b,
};

struct Attribute {
  AttributeId id;
  uint16_t value;
  Bytes payload;

  uint32_t word(size_t index) const { return value_at<uint32_t>(payload, index * 4, "an .nv.info record"); }
  size_t words() const { return payload.size() / 4; }
};

template <class Visit>
void for_each_attribute(Bytes section, const Visit& visit) {
  constexpr uint8_t one_byte = 2;
  constexpr uint8_t with_payload = 4;
  for (Cursor records(section, "an .nv.info record"); !records.done();) {
    const auto format = records.read<uint8_t>();
    const auto id = records.read<AttributeId>();
    const auto value = records.read<uint16_t>();
    if (format == 0 || format > with_payload) {
      fail("the .nv.info record at offset {:#x} has the unknown format {}", records.offset() - 4, format);
    }
    visit(Attribute{id, format == one_byte ? static_cast<uint16_t>(value & 0xff) : value,
                    format == with_payload ? records.take(value) : Bytes()});
  }
}

}  // namespace kernfit

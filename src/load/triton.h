// Triton's cache keeps each kernel's launch in a JSON file beside its cubin.
#pragma once

#include "model/program.h"
#include "support/bytes.h"

namespace kernfit {

constexpr size_t largest_triton_metadata = 1 << 20;

struct TritonKernel {
  std::string name;
  Launch launch;
};

// "k.json" for "k.cubin". Empty for a file of any other name.
std::string triton_metadata_path(std::string_view cubin_path);
// Nothing for JSON that is not Triton's. Throws where it is Triton's, and damaged.
std::optional<TritonKernel> read_triton_metadata(Bytes json);
// Does nothing unless the module's one kernel is the one that the metadata names.
void apply_triton_metadata(const TritonKernel& kernel, Module& module);

}  // namespace kernfit

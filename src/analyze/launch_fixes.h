// What makes a launch work with no change to the build.
#pragma once

#include "model/repair.h"

namespace kernfit {

// The launch with the opt-ins that it lacks, and with no more dynamic shared memory than fits.
// Its `launch_changes` are empty if it needs none of that.
Fix amend_launch(const std::vector<Row>& kernels, const Launch& launch);

// Whether the launch fails on the limit of this name.
bool breaks(const Row& kernel, const Launch& launch, std::string_view limit);
// Whether none of the kernels is known to fail at this launch.
bool none_fails(const std::vector<Row>& kernels, const Launch& launch);

// `amended` with blocks of `threads`, and all that the user has to check for that.
Fix with_block(Fix amended, const std::vector<Row>& kernels, int threads);
// What the user has to check where a launch is made to work by raising the kernel's own launch bounds.
void add_raised_bounds(const Function& kernel, const Launch& launch, std::vector<std::string>& conditions);

// The largest block that works for all of the kernels, if there is one below that of `amended`.
std::optional<Fix> smaller_block(const Fix& amended, const std::vector<Row>& kernels);
// For a launch that has too much dynamic shared memory, supposing that this grows with the block.
std::optional<Fix> block_with_less_shared(const std::vector<Row>& kernels, const Launch& launch);
// For a cooperative launch whose blocks are not all resident.
std::optional<Fix> smaller_grid(const Fix& amended, const std::vector<Row>& kernels);

// The most registers with which the launch would work, whatever the kernel's bounds. 0 if no count does.
int most_registers_for(const Row& kernel, const Launch& launch);

}  // namespace kernfit

// What a kernel may lose, of the launches that work today, when it is built in another way.
#pragma once

#include "model/report.h"

namespace kernfit {

// No figure says how deep such a stack goes, and so none says how much room is left.
bool unbounded_frames_grow(const Function& before, const Function& after);

// Whether an SM would hold fewer blocks, of any size that launches today.
bool loses_resident_blocks(const Row& before, const Function& after);

// Why this launch may stop working, as a predicate to the kernel's name. Nothing if it keeps working.
// A program can size a launch by the GPU, so the room that it had counts as well as its own figures.
std::string broken_launch(const Row& before, const Function& after, const Launch& launch);

}  // namespace kernfit

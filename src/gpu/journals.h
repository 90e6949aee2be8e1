#pragma once

#include "model/recording.h"
#include "probe/protocol.h"
#include "support/files.h"

namespace kernfit {

// What the probed processes left in their folder.
struct Journals {
  Recording recording;
  std::vector<protocol::Sample> samples;
  std::vector<protocol::Unsampled> unsampled;
};

Journals read_journals(const fs::path& folder);

// Under its name in `kernfit gpus` if it has one, and else under its architecture's. Nothing if that is
// unknown.
std::optional<Gpu> gpu_of(const protocol::Device& device);
Launch launch_of(const protocol::Shape& shape);

}  // namespace kernfit

#pragma once

#include "model/gpu.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

Document gpu_document(const std::vector<const Gpu*>& gpus);
RecordList gpu_records(const std::vector<const Gpu*>& gpus);

}  // namespace kernfit

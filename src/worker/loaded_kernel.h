#pragma once

#include <memory>

#include "probe/driver.h"

namespace kernfit::worker {

// A contender's module, ready to be launched as the sample was.
class LoadedKernel {
 public:
  LoadedKernel(const protocol::Sample& sample, const protocol::Contender& contender,
               const std::string& folder);

  void launch();
  // Where it has each of the sample's regions; 0 for a variable that it lacks.
  const std::vector<CUdeviceptr>& addresses() const { return addresses_; }

 private:
  void locate_variables(const protocol::Sample& sample, const protocol::Contender& contender);

  std::shared_ptr<CUmod_st> module_;
  CUfunction function_ = nullptr;
  protocol::Shape shape_;
  std::vector<uint8_t> parameters_;
  std::vector<void*> arguments_;
  std::vector<CUdeviceptr> addresses_;
};

// The parameters that point into a variable, each as its offset and the variable's region.
std::vector<std::pair<size_t, size_t>> pointers_to_variables(const protocol::Sample& sample);

}  // namespace kernfit::worker

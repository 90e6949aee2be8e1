// The many ways to launch a kernel, as one.
#pragma once

#include <cupti.h>

#include <optional>
#include <span>

#include "probe/protocol.h"

namespace kernfit::probe {

struct LaunchCall {
  const void* handle = nullptr;  // For the driver, a CUfunction or a CUkernel.
  protocol::Shape shape;
  CUstream stream = nullptr;
  void** arguments = nullptr;
  void** extra = nullptr;
  bool runs = true;  // False where it only adds a node to a graph.
};

std::span<const CUpti_CallbackId> driver_launch_ids();
std::span<const CUpti_CallbackId> runtime_launch_ids();

// Nothing for any other call.
std::optional<LaunchCall> driver_launch(CUpti_CallbackId id, const void* parameters);
std::optional<LaunchCall> runtime_launch(CUpti_CallbackId id, const void* parameters);

// Null where the driver does not know the handle.
CUfunction function_of(const LaunchCall& call);
protocol::Attributes attributes_of(CUfunction function);
// `symbol` is the name that CUPTI gave, if any.
protocol::Call describe(const LaunchCall& call, CUfunction function, const char* symbol);

}  // namespace kernfit::probe

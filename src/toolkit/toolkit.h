#pragma once

#include "toolkit/cache.h"
#include "toolkit/unit.h"

namespace kernfit {

// What ptxas -v printed, by the name of the architecture.
using PtxasLogs = std::map<std::string, std::string>;

// Compiles, links and assembles through the cache. Each call may run on any thread, and throws with the
// output of a tool that fails.
class Toolkit {
 public:
  explicit Toolkit(ProcessRunner& runner = system_runner()) : runner_(runner) {}

  // The fatbin that the unit's object file would hold. No host code is compiled.
  std::string compile(const Unit& unit, PtxasLogs* logs = nullptr);
  // One cubin from the fatbins of relocatable units, which were compiled like `unit`.
  std::string link(const Unit& unit, std::span<const std::string_view> fatbins, Arch arch, bool lto);
  // A cubin from PTX.
  std::string assemble(std::string_view ptx, Arch arch, const Words& options);

 private:
  using Make = std::function<fs::path(const ScratchFolder&, Dependencies&)>;
  std::string cached(const Words& key, const Make& make);

  ProcessRunner& runner_;
  Cache cache_;
};

}  // namespace kernfit

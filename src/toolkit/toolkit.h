#pragma once

#include "toolkit/cache.h"
#include "toolkit/memo.h"
#include "toolkit/mirror.h"

namespace kernfit {

// What ptxas -v printed, by the name of the architecture.
using PtxasLogs = std::map<std::string, std::string>;

struct Compiled {
  std::string fatbin;  // What the unit's object file would hold.
  PtxasLogs logs;
  Words own_files;  // Its source and headers as it names them, without the system's and the toolkit's.
  // Of its device functions, as the front end writes them. Only a build with line information keeps them.
  std::string prototypes;
};

// Compiles, links and assembles through the cache. Each call may run on any thread, and throws with the
// output of a tool that fails.
class Toolkit {
 public:
  // With `memory` bytes for the results of single steps, a build that differs from an earlier one only in
  // its options for ptxas runs only ptxas, and one that gives the same PTX does not run it.
  explicit Toolkit(ProcessRunner& runner = system_runner(), size_t memory = 0)
      : runner_(runner), memo_(memory) {}

  // No host code is compiled.
  Compiled compile(const Unit& unit, const Overlay& overlay = {});
  // The PTX for each architecture, of a unit without LTO.
  Words compile_ptx(const Unit& unit);
  // The object file, with its host code. Without `device_side` no kernel is defined in it.
  std::string compile_object(const Unit& unit, const Overlay& overlay = {}, bool device_side = true);
  // The device side after the preprocessor, with each #define left in its place.
  std::string preprocess(const Unit& unit);
  // One cubin from the fatbins of relocatable units, which were compiled like `unit`.
  std::string link(const Unit& unit, std::span<const std::string_view> fatbins, Arch arch, bool lto);
  // A cubin from PTX.
  std::string assemble(std::string_view ptx, Arch arch, const Words& options);

 private:
  using Make = std::function<std::string(const ScratchFolder&, Dependencies&)>;
  std::string cached(const Words& key, const Make& make);
  std::vector<Step> steps_of(Unit unit, const ScratchFolder& scratch);
  Words run_front_end(const Unit& unit, const Overlay& overlay, std::span<const Step> steps,
                      const ScratchFolder& scratch, Dependencies& dependencies);
  Words run_ptxas(std::span<const Step> steps, const ScratchFolder& scratch);

  ProcessRunner& runner_;
  Cache cache_;
  Memo memo_;
};

}  // namespace kernfit

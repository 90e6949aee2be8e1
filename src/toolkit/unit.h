#pragma once

#include <span>

#include "model/arch.h"
#include "model/flag_change.h"
#include "toolkit/process.h"

namespace kernfit {

// nvcc's -maxrregcount also informs the front end; the other two are options of ptxas alone.
enum class CapFlag : uint8_t { nvcc, ptxas, device_functions };

// One source file, and how its build compiles it.
struct Unit {
  std::string nvcc = "nvcc";
  fs::path folder;     // Where the build runs nvcc.
  std::string source;  // As the command spells it.
  std::string target;  // The program or library that it belongs to, where that is known.
  Words flags;         // Without those that choose outputs or architectures.
  Words arch_flags;
  bool relocatable = false;
  Words relocatable_flags;  // How the command asks for that.
  // If not empty, the steps for all other architectures are skipped. The flags stay, as they set macros.
  std::vector<int> wanted_sms;

  fs::path path() const { return (folder / source).lexically_normal(); }
  // Builds for these GPUs if the flags name no architecture, and with `add` for any that they lack.
  void build_for(std::span<const Arch> gpus, bool add);
  // The machine code that the flags name.
  std::vector<Arch> named_archs() const;
  // What the flags ask of ptxas.
  Words ptxas_options() const;
  bool has_lto() const;
  void drop_ptxas_options();

  // Each of these changes the unit, and returns what its command would have to change.
  FlagChange cap_registers(CapFlag flag, int registers);
  FlagChange turn_lto_on();
  FlagChange turn_lto_off();
  FlagChange turn_relocatable_off();

  bool operator==(const Unit&) const = default;
};

struct NvccCommand {
  Unit settings;  // Has no source.
  Words sources;
  bool compiles_as_cuda = false;  // It has "-x cu".
  bool makes_code = true;         // False where it only preprocesses, lists dependencies or makes OptiX-IR.

  std::vector<Unit> units() const;
};

// `words` starts with nvcc. Response files, NVCC_PREPEND_FLAGS and NVCC_APPEND_FLAGS are read into the flags.
NvccCommand parse_nvcc_command(const Words& words, const fs::path& folder);

}  // namespace kernfit

#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/arch.h"
#include "model/finding.h"
#include "model/function.h"

namespace kernfit {

enum class Origin : uint8_t {
  machine_code,
  assembled_ptx,  // Stands in for what the driver's JIT would make.
  log,
};

constexpr std::string_view to_text(Origin origin) {
  return std::array{"machine_code", "assembled_ptx", "log"}[static_cast<size_t>(origin)];
}

enum class Linkage : uint8_t { unknown, relocatable, linked, whole_program };

constexpr std::string_view to_text(Linkage linkage) {
  return std::array{"", "relocatable", "linked", "whole_program"}[static_cast<size_t>(linkage)];
}

struct SharedVariable {
  Name name;
  int64_t size = 0;
  int64_t alignment = 1;

  bool is_global = false;     // Other units can name it.
  bool is_undefined = false;  // Defined in another unit, or the dynamic shared array.
  bool in_kernel = false;     // Declared in a kernel's own body.
};

// A function that calls through pointers can reach.
struct AddressTaken {
  Call function;
  Name prototype;
};

// Where some code was found.
struct Place {
  std::string input;  // Such as "libfoo.a(bar.o)".
  std::string file;   // The linked or archived whole that holds it.
  // Code built from one source for several architectures shares a number. The driver picks among it.
  uint64_t bundle = 0;
};

// The functions of one cubin, or of one compilation in a log.
struct Module {
  Place place;
  Arch arch;
  Origin origin = Origin::machine_code;
  Linkage linkage = Linkage::unknown;
  std::optional<bool> debug;
  Figure user_constant;  // Bytes of __constant__ data.
  std::vector<Function> functions;
  std::vector<SharedVariable> shared_variables;
  std::vector<AddressTaken> address_taken;
  // A JIT cache records how its kernel is launched, and compiles again for any other GPU.
  std::optional<Launch> jit_launch;
  std::shared_ptr<const std::string> image;  // The cubin, where it was asked for.
  bool has_lines = false;                    // Built with -lineinfo or -G.
  // From a saved report, so its figures are those after linking, and its calls have their targets.
  bool saved = false;
  Arch saved_for;  // Where that report left rows out: the only GPU that is known to load this code.
};

enum class CodeKind : uint8_t { cubin, ptx, lto_ir, other };

constexpr std::string_view to_text(CodeKind kind) {
  return std::array{"cubin", "ptx", "lto_ir", "other"}[static_cast<size_t>(kind)];
}

// A fatbin entry whose functions were not read: it has no machine code, or the GPUs asked for ignore it.
struct UnreadCode {
  Place place;
  CodeKind kind = CodeKind::other;
  Arch arch;
  bool relocatable = false;
  bool assembled = false;    // A module holds estimates made from it.
  bool accompanied = false;  // A saved report says that its kernels are also there as machine code.
};

// Everything that the inputs hold. Linking stores pointers into it, so it moves but is never copied.
struct Program {
  std::vector<Module> modules;
  std::vector<UnreadCode> unread;

  std::vector<Finding> findings;    // What the inputs themselves say, such as a compiler's errors.
  std::vector<std::string> errors;  // Files that could not be read. The rest is still reported.

  Program() = default;
  Program(Program&&) = default;
  Program& operator=(Program&&) = default;

  bool has_cuda() const { return !modules.empty() || !unread.empty() || !findings.empty(); }
  void absorb(Program other);
};

uint64_t new_bundle();

// For each unread entry, whether it is PTX or LTO-IR whose kernels no module shows.
std::vector<bool> unread_alone(const Program& program);

}  // namespace kernfit

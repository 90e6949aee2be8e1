#pragma once

#include <vector>

#include "support/files.h"
#include "support/name.h"

namespace kernfit {

// Where the debug information says that a function is defined. A template has one for each instance.
struct Definition {
  Name name;      // Stable between builds.
  fs::path file;  // Its real path.
  int line = 0;
  size_t unit = 0;  // That it was found in.
  bool is_kernel = false;
  bool own = false;  // In the user's files, not the system's or the toolkit's.
  std::vector<Name> callees;
  std::string
      label;  // For people: without template arguments, and with its place where the name is not enough.

  bool same_place(const Definition& other) const {
    return line == other.line && name.bare() == other.name.bare() && file == other.file;
  }
};

enum class EditKind : uint8_t {
  // Of a function's source.
  force_inline,
  forbid_inline,
  launch_bounds,    // `value` threads, and at least `blocks` of them on an SM if that is not 0.
  kernel_cap,       // __maxnreg__(value)
  shared_spilling,  // Spills go to shared memory.
  grid_constant,    // For the parameter at `index`.
  static_table,     // For the function's constant table at `index`.
  unroll,           // The function's loop at `index`, `value` times. 1 forbids it, and 0 is fully.
  // Of the flags of `unit`, or of every unit. The two caps for ptxas rerun nothing else.
  unit_cap,             // -maxrregcount=value
  ptxas_cap,            // -Xptxas=--maxrregcount=value
  device_function_cap,  // -Xptxas=--device-function-maxrregcount=value
  register_level,       // -Xptxas=--register-usage-level=value
  lto,
  whole_program,  // -rdc off
};

struct TemplateArgument {
  size_t position = 0;
  std::string text;

  bool operator==(const TemplateArgument&) const = default;
};

struct Edit {
  EditKind kind = EditKind::force_inline;
  const Definition* function = nullptr;  // An edit of a template applies to all of its instances.
  int value = 0;
  int blocks = 0;
  int index = 0;
  std::string subject;  // What `index` stands for, such as "weights" or "the loop at line 12".
  std::optional<size_t> unit;
  std::string unit_label;
  // Launch bounds can be for only the instances that have these arguments. `subject` then names those.
  std::vector<TemplateArgument> only;

  bool edits_source() const { return kind < EditKind::unit_cap; }
  // Whether multiplications and additions can be fused differently.
  bool can_change_rounding() const;
  // Whether both set the same thing, so that one variant cannot have both.
  bool rivals(const Edit& other) const;
  // "__forceinline__ on shade"
  std::string text() const;

  bool operator==(const Edit&) const = default;
};
using Edits = std::vector<Edit>;

std::vector<std::string> edit_texts(const Edits& edits);
// What the edit writes into the source, such as "__launch_bounds__(256, 2)".
std::string kernel_attribute(const Edit& edit);

}  // namespace kernfit

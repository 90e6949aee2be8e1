#include "model/arch.h"

#include "support/text.h"

namespace kernfit {

std::string Arch::name() const {
  if (!known()) return "";
  std::string text = "sm_" + std::to_string(sm);
  if (suffix != 0) text += suffix;
  return text;
}

std::optional<Arch> Arch::parse(std::string_view text) {
  if (!consume(text, "sm_") && !consume(text, "compute_") && !consume(text, "lto_")) return std::nullopt;
  Arch arch;
  if (text.ends_with('a') || text.ends_with('f')) {
    arch.suffix = text.back();
    text.remove_suffix(1);
  }
  const int64_t number = to_integer(text).value_or(0);
  if (number < 10 || number > 999) return std::nullopt;
  arch.sm = static_cast<int>(number);
  return arch;
}

}  // namespace kernfit

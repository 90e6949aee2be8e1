#include "read/debug_variables.h"

#include <llvm/DebugInfo/DWARF/DWARFExpression.h>

#include "read/debug_context.h"

namespace kernfit {
namespace {

using namespace llvm::dwarf;
using llvm::DWARFDie;

constexpr uint64_t local_address_class = 6;

Name function_name(const DWARFDie& function) {
  const char* name = function ? function.getName(llvm::DINameKind::LinkageName) : nullptr;
  return name == nullptr ? Name() : Name(name).stable();
}

DWARFDie enclosing_function(DWARFDie entry, bool count_inlined) {
  while (entry && !(count_inlined ? entry.isSubroutineDIE() : entry.isSubprogramDIE()))
    entry = entry.getParent();
  return entry;
}

std::optional<int64_t> frame_offset(const DWARFDie& entry) {
  const auto block = toBlock(entry.find(DW_AT_location));
  if (!block || toUnsigned(entry.find(DW_AT_address_class)) != local_address_class) return std::nullopt;
  int64_t offset = 0;
  for (const auto& operation : llvm::DWARFExpression({*block, true, pointer_size}, pointer_size)) {
    if (operation.isError()) return std::nullopt;
    if (operation.getCode() == DW_OP_plus_uconst) offset = static_cast<int64_t>(operation.getRawOperand(0));
  }
  return offset;
}

bool is_structure(DWARFDie type) {
  constexpr int most_aliases = 32;
  for (int i = 0; i < most_aliases && type; ++i) {
    const Tag tag = type.getTag();
    if (tag != DW_TAG_typedef && tag != DW_TAG_const_type)
      return tag == DW_TAG_structure_type || tag == DW_TAG_class_type;
    type = type.getAttributeValueAsReferencedDie(DW_AT_type);
  }
  return false;
}

std::optional<Variable> variable_of(const DWARFDie& entry) {
  const bool is_parameter = entry.getTag() == DW_TAG_formal_parameter;
  if (!is_parameter && entry.getTag() != DW_TAG_variable) return std::nullopt;
  const std::optional<int64_t> offset = frame_offset(entry);
  if (!offset || entry.getShortName() == nullptr) return std::nullopt;
  const DWARFDie origin = entry.getAttributeValueAsReferencedDie(DW_AT_abstract_origin);
  DWARFDie type = (origin ? origin : entry).getAttributeValueAsReferencedDie(DW_AT_type);
  const std::optional<uint64_t> bytes = type ? type.getTypeSize(pointer_size) : std::nullopt;
  if (!bytes) return std::nullopt;
  return Variable{.name = entry.getShortName(),
                  .bytes = static_cast<int64_t>(*bytes),
                  .offset = *offset,
                  .file = entry.getDeclFile(llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath),
                  .line = static_cast<int>(entry.getDeclLine()),
                  .function = function_name(enclosing_function(entry, true)),
                  .holder = function_name(enclosing_function(entry, false)),
                  .is_parameter = is_parameter,
                  .is_structure = is_structure(type)};
}

}  // namespace

std::vector<Variable> read_debug_variables(const CubinFile& file) {
  std::vector<Variable> variables;
  const auto section = [&](std::string_view name) { return file.data(name); };
  for_each_debug_entry(section, [&](const DWARFDie& entry) {
    if (auto variable = variable_of(entry)) variables.push_back(std::move(*variable));
  });
  return variables;
}

}  // namespace kernfit

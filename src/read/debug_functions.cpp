#include "read/debug_functions.h"

#include <algorithm>
#include <set>

#include "read/debug_context.h"
#include "read/ptx_debug.h"
#include "read/ptx_text.h"
#include "support/text.h"

namespace kernfit {
namespace {

using Calls = std::unordered_map<Name, std::vector<Name>>;

// To name a function is to call it, or else to take its address.
Calls calls_in(const PtxText& text) {
  Calls calls;
  // By prototype, which is empty for a function of another unit.
  std::map<std::string, std::set<std::string_view>> pointed_to;
  const auto prototypes = [&](std::string_view name) {
    return text.prototypes_of(name).value_or(PtxText::Prototypes());
  };
  for (const std::string_view function : text.functions_in_tables())
    pointed_to[prototypes(function).own].insert(function);
  for (const auto& [function, is_kernel] : text.functions()) {
    for (const PtxStatement& statement : text.body_of(function).value_or(std::vector<PtxStatement>())) {
      for (const std::string_view operand : statement.operands) {
        if (!text.functions().contains(operand)) continue;
        calls[Name(function).stable()].push_back(Name(operand).stable());
        if (!statement.operation.starts_with("call")) pointed_to[prototypes(operand).own].insert(operand);
      }
    }
  }
  for (const auto& [function, is_kernel] : text.functions()) {
    const std::vector<std::string> called = prototypes(function).called;
    for (const auto& [prototype, targets] : pointed_to) {
      if (prototype.empty() ? called.empty() : std::ranges::count(called, prototype) == 0) continue;
      for (const std::string_view target : targets)
        calls[Name(function).stable()].push_back(Name(target).stable());
    }
  }
  return calls;
}

}  // namespace

std::vector<DebugFunction> read_debug_functions(std::string_view ptx) {
  using namespace llvm::dwarf;
  PtxDebug debug = read_ptx_debug(ptx);
  const PtxText text(debug.code);
  Calls calls = calls_in(text);
  std::unordered_set<Name> kernels;
  for (const auto& [function, is_kernel] : text.functions()) {
    if (is_kernel) kernels.insert(Name(function).stable());
  }
  std::vector<DebugFunction> functions;
  const auto section = [&](std::string_view name) -> Bytes { return debug.sections[std::string(name)]; };
  for_each_debug_entry(section, [&](const llvm::DWARFDie& entry) {
    const char* spelling = entry.getSubroutineName(llvm::DINameKind::LinkageName);
    if (spelling == nullptr || entry.find(DW_AT_declaration)) return;
    const Name name = Name(spelling).stable();
    if (entry.isSubprogramDIE()) {
      functions.push_back({name, debug.files[toUnsigned(entry.findRecursively(DW_AT_decl_file), 0)],
                           static_cast<int>(entry.getDeclLine()), kernels.contains(name)});
    } else if (!functions.empty()) {
      calls[functions.back().name].push_back(name);
    }
  });
  for (DebugFunction& function : functions) function.callees = calls[function.name];
  return functions;
}

}  // namespace kernfit

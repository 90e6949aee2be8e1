#include "read/debug_functions.h"

#include "read/debug_context.h"

namespace kernfit {

std::vector<DebugFunction> read_debug_functions(const CubinFile& file) {
  std::vector<DebugFunction> functions;
  for_each_debug_entry(file, [&](const llvm::DWARFDie& entry) {
    const char* name = entry.getSubroutineName(llvm::DINameKind::LinkageName);
    if (name == nullptr || entry.find(llvm::dwarf::DW_AT_declaration)) return;
    if (!entry.isSubprogramDIE()) {
      if (!functions.empty()) functions.back().inlined.push_back(Name(name).stable());
      return;
    }
    functions.push_back({Name(name).stable(),
                         entry.getDeclFile(llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath),
                         static_cast<int>(entry.getDeclLine())});
  });
  return functions;
}

}  // namespace kernfit

#include "harness/reports.h"

#include <llvm/Support/JSON.h>

#include "support/bytes.h"
#include "support/llvm_error.h"

namespace kernfit {

Reports::Rows Reports::kernels(const std::string& arguments) {
  const Ran ran = kernfit("report --format json " + arguments);
  if (ran.exit_code != 0) fail("kernfit {} failed: {}", arguments, ran.err);
  const llvm::json::Value report = unwrap(llvm::json::parse(ran.out));
  Rows rows;
  for (const llvm::json::Value& function : *report.getAsObject()->getArray("functions")) {
    CsvRow row;
    for (const auto& [key, value] : *function.getAsObject())
      row[key.str()] = value.getAsString() ? value.getAsString()->str() : llvm::formatv("{0}", value).str();
    if (row.at("kind") == "kernel") rows.push_back(std::move(row));
  }
  return rows;
}

CsvRow Reports::kernel(const std::string& arguments, const std::string& name) {
  const Rows rows = kernels(formatted("{} --kernel {}", arguments, name));
  if (rows.size() != 1) fail("kernfit {} gives {} rows for {}", arguments, rows.size(), name);
  return rows.front();
}

Reports::Rows Reports::figures(const std::string& arguments) {
  Rows rows;
  for (const CsvRow& row : kernels(arguments)) {
    CsvRow& kept = rows.emplace_back();
    for (const char* key : {"name", "arch", "final", "registers", "static_shared", "max_threads", "frame",
                            "stack", "spill_stores", "spill_loads", "code_size"})
      kept[key] = row.at(key);
  }
  return rows;
}

void Reports::put(const fs::path& path, std::string_view content) {
  fs::create_directories(fs::absolute(path).parent_path());
  write_file(path, content);
}

std::map<fs::path, std::string> Reports::snapshot(const fs::path& folder) {
  std::map<fs::path, std::string> files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder))
    files[entry.path()] = digest(read_file_if_there(entry.path()).value_or(""));
  return files;
}

}  // namespace kernfit

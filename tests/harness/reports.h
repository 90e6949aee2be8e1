#pragma once

#include "harness/workshop.h"

namespace kernfit {

// Reads kernfit's JSON reports.
class Reports : public Workshop {
 protected:
  using Rows = std::vector<CsvRow>;

  // The kernels of `kernfit report ARGUMENTS`, by name. Each value is JSON text, with strings unquoted.
  static Rows kernels(const std::string& arguments);
  // The only row of this kernel.
  static CsvRow kernel(const std::string& arguments, const std::string& name);
  // The same without the keys that say where a kernel was found.
  static Rows figures(const std::string& arguments);
  // Makes the file's folders too.
  static void put(const fs::path& path, std::string_view content);
  // The digest of every file in a folder.
  static std::map<fs::path, std::string> snapshot(const fs::path& folder);
};

}  // namespace kernfit

#include "load/rules.h"

#include "read/config.h"
#include "read/saved_launches.h"
#include "support/error.h"
#include "support/files.h"

namespace kernfit {
namespace {

std::string nearest_config() {
  std::error_code error;
  fs::path up;
  for (fs::path folder = fs::current_path(error); !error; folder = folder.parent_path(), up /= "..") {
    if (fs::exists(folder / "kernfit.toml", error)) return (up / "kernfit.toml").string();
    if (fs::exists(folder / ".git", error) || folder == folder.parent_path()) break;
  }
  return "";
}

}  // namespace

Rules load_rules(const RuleFiles& files) {
  const std::string path = files.config.empty() && files.search ? nearest_config() : files.config;
  Rules rules;
  if (!path.empty()) rules = read_config(read_file(path), path);
  for (std::string& file : rules.launch_files) file = (fs::path(path).parent_path() / file).string();
  rules.launch_files.insert(rules.launch_files.end(), files.launches.begin(), files.launches.end());
  for (const std::string& file : rules.launch_files)
    at_place([&] { return file; }, [&] { read_saved_launches(MappedFile(file).bytes(), rules.recorded); });
  return rules;
}

}  // namespace kernfit

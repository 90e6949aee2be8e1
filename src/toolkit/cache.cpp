#include "toolkit/cache.h"

#include <llvm/Support/CachePruning.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>

#include <algorithm>
#include <unordered_set>

#include "support/bytes.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr int64_t default_limit_mib = 1024;
constexpr int64_t largest_limit_mib = int64_t{1} << 30;
constexpr std::string_view format_version = "2";

constexpr std::array lists{&Dependencies::tools, &Dependencies::files, &Dependencies::folders};

// A file's digest, or the names in a folder.
std::string read_content(const std::string& path) {
  if (const auto bytes = read_file_if_there(path)) return digest(*bytes);
  Words names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error))
    names.push_back(entry->path().filename().string());
  std::ranges::sort(names);
  return joined(names, "/");
}

}  // namespace

std::string file_stamp(const std::string& path) {
  llvm::sys::fs::file_status status;
  if (llvm::sys::fs::status(path, status)) return path;
  return formatted("{} {} {} {}", path, status.getUniqueID().getFile(), status.getSize(),
                   status.getLastModificationTime().time_since_epoch().count());
}

Cache::Cache() {
  const int64_t mib = to_integer(environment("KERNFIT_CACHE_MB")).value_or(default_limit_mib);
  limit_ = static_cast<uint64_t>(std::clamp<int64_t>(mib, 0, largest_limit_mib)) << 20;
  llvm::SmallString<128> home;
  if (limit_ == 0 || !llvm::sys::path::cache_directory(home)) return;
  if (!llvm::sys::path::is_absolute(home)) return;  // It would lie in the user's tree.
  folder_ = fs::path(home.str().str()) / "kernfit";
}

Cache::~Cache() {
  if (!grown_) return;
  llvm::CachePruningPolicy policy;
  policy.Interval = std::chrono::seconds(0);
  policy.Expiration = std::chrono::days(30);
  policy.MaxSizeBytes = limit_;
  llvm::pruneCache(folder_.string(), policy);
}

// pruneCache only touches files with this prefix.
fs::path Cache::entry_path(const Words& key) const {
  return folder_ / formatted("llvmcache-{}-{}", format_version, digest(joined(key, {"\0", 1})));
}

const std::string& Cache::content_of(const std::string& path) {
  const std::string stamp = file_stamp(path);
  const std::scoped_lock lock(mutex_);
  const auto [known, added] = contents_.try_emplace(stamp);
  if (added) known->second = read_content(path);
  return known->second;
}

std::string Cache::seal(const Dependencies& dependencies, std::string_view result) {
  std::string state = digest(result);
  for (const std::string& tool : dependencies.tools) state += file_stamp(tool);
  std::unordered_set<std::string_view> names;
  for (const std::string& file : dependencies.files) {
    append(state, "\n{}", content_of(file));
    for (const std::string_view name : split(file, '/')) names.insert(name);
  }
  for (const std::string& folder : dependencies.folders) {
    state += '\n';
    for (const std::string_view name : split(content_of(folder), '/')) {
      if (!name.empty() && names.contains(name)) append(state, "{}/", name);
    }
  }
  return digest(state);
}

std::optional<std::string> Cache::find(const Words& key) {
  const std::optional<std::string> entry =
      folder_.empty() ? std::nullopt : read_file_if_there(entry_path(key));
  if (!entry) return std::nullopt;
  llvm::StringRef rest = *entry;
  llvm::StringRef line;
  Dependencies dependencies;
  for (const auto list : lists) {
    std::tie(line, rest) = rest.split('\n');
    for (const std::string_view path : split(line, '\0')) {
      if (!path.empty()) (dependencies.*list).emplace(path);
    }
  }
  std::tie(line, rest) = rest.split('\n');
  if (line != seal(dependencies, rest)) return std::nullopt;
  return rest.str();
}

void Cache::store(const Words& key, const Dependencies& dependencies, std::string_view result,
                  fs::file_time_type began) {
  if (folder_.empty()) return;
  std::string entry;
  for (const auto list : lists) {
    for (const std::string& path : dependencies.*list) entry += path + '\0';
    entry += '\n';
  }
  append(entry, "{}\n{}", seal(dependencies, result), result);
  std::error_code error;
  for (const std::string& file : dependencies.files) {
    if (fs::last_write_time(file, error) > began) return;
  }
  fs::create_directories(folder_, error);
  try {
    write_file(entry_path(key), entry);
    grown_ = true;
  } catch (const Error&) {
    return;  // A full or read-only cache is no reason to withhold the result.
  }
}

}  // namespace kernfit

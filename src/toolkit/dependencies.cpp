#include "toolkit/dependencies.h"

#include "toolkit/includes.h"

namespace kernfit {
namespace {

// A new "lib/a.h" in one include folder can hide that of another.
void add_subfolders(const std::set<std::string>& searched, Dependencies& dependencies) {
  std::set<fs::path> subfolders;
  for (const std::string& root : searched) {
    for (const std::string& folder : dependencies.folders) {
      if (folder.starts_with(root)) subfolders.insert(fs::path(folder.substr(root.size())).relative_path());
    }
  }
  for (const fs::path folder : searched) {
    for (fs::path subfolder : subfolders) {
      std::error_code error;
      while (!subfolder.empty() && !fs::is_directory(folder / subfolder, error))
        subfolder = subfolder.parent_path();
      if (!subfolder.empty()) dependencies.folders.insert((folder / subfolder).string());
    }
  }
}

}  // namespace

Words add_dependencies(std::span<const Step> steps, Dependencies& dependencies) {
  std::set<std::string> own;
  std::set<std::string> searched;
  for (const Step& step : steps) {
    dependencies.tools.insert(step.process.words.front());
    if (step.stage != Stage::preprocess) continue;
    for (const IncludedFile& file : included_files(step, MappedFile(step.output()).bytes())) {
      dependencies.files.insert(file.path.string());
      dependencies.folders.insert(file.path.parent_path().string());
      if (file.own) own.insert(file.path.string());
    }
    for (const PathWord& word : path_words(step.process.words)) {
      if (word.is_folder) searched.insert((step.process.folder / word.path).string());
    }
  }
  dependencies.folders.insert(searched.begin(), searched.end());
  for (const std::string& file : own) {
    searched.insert(fs::path(file).parent_path().string());
    for (const std::string& header : probed_headers(read_file_if_there(file).value_or(""))) {
      for (const fs::path folder : dependencies.folders)
        dependencies.files.insert((folder / header).string());
    }
  }
  add_subfolders(searched, dependencies);
  return {own.begin(), own.end()};
}

}  // namespace kernfit

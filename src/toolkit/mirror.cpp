#include "toolkit/mirror.h"

#include <algorithm>
#include <set>

#include "support/error.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

// Such as /tmp or /home: it can be large, and no project keeps headers there.
bool is_shared_folder(const fs::path& folder) { return std::distance(folder.begin(), folder.end()) <= 2; }

// Real folders along every path that the unit spells, so that ".." stays inside. All else is a link.
class Mirror {
 public:
  Mirror(const fs::path& root, const Overlay& overlay) : root_(root.string()), overlay_(overlay) {
    fs::remove_all(root);
    fs::create_directory(root);
    for (const std::string& file : overlay.own_files) {
      add(file);
      for (fs::path folder = fs::path(file).parent_path(); searched_.insert(add(folder)).second;) {
        if (!is_shared_folder(folder.parent_path())) folder = folder.parent_path();
      }
    }
  }

  void redirect(Process& process) {
    for (const PathWord& word : path_words(process.words)) {
      const fs::path path = process.folder / word.path;
      const bool absolute = word.path.starts_with('/');
      if (!fs::exists(path) || (absolute && !made_.contains(real_path(path)))) continue;
      const fs::path real = add(path);
      if (word.is_folder) searched_.insert(real);
      std::string& spelling = process.words[word.index];
      if (absolute) spelling.insert(spelling.size() - word.path.size(), root_);
    }
    process.folder = inside(add(process.folder));
  }

  // An #include that a guard cuts short, and __has_include, need files that the output does not name.
  // This comes last, so that nothing is ever written through a link.
  void link_neighbours() const {
    std::error_code error;
    for (const fs::path& folder : searched_) {
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
        if (made_.contains(entry.path())) continue;
        const fs::path real = entry.is_symlink() ? real_path(entry.path()) : entry.path();
        fs::create_symlink(made_.contains(real) ? inside(real) : real, inside(entry.path()), error);
      }
    }
  }

  // Returns a path by which the step has reached an edited file itself, if there is one.
  std::optional<std::string> restore_paths(const Step& step) const {
    const std::string output = read_file(step.output());
    for (const IncludedFile& file : included_files(step, output)) {
      if (file.own && overlay_.texts.contains(real_path(file.path)))
        return replaced(file.path.string(), root_, "");
    }
    write_file(step.output(), replaced(output, root_, ""));
    return std::nullopt;
  }

 private:
  fs::path inside(const fs::path& real) const { return root_ + real.string(); }

  // Returns its real path.
  fs::path add(const fs::path& path) {
    fs::path real = "/";
    for (const fs::path& part : path.relative_path()) {
      if (part.empty() || part == ".") continue;
      real = part == ".." ? real.parent_path() : add_entry(real / part);
    }
    return real;
  }

  fs::path add_entry(const fs::path& entry) {
    if (const auto known = made_.find(entry); known != made_.end()) return known->second;
    fs::path real = entry;
    if (fs::is_symlink(entry)) {
      real = add(fs::canonical(entry));
      fs::create_symlink(inside(real), inside(entry));
    } else if (fs::is_directory(entry)) {
      fs::create_directory(inside(entry));
    } else if (const auto edited = overlay_.texts.find(entry); edited != overlay_.texts.end()) {
      write_file(inside(entry), edited->second);
    } else {
      fs::create_symlink(entry, inside(entry));
    }
    return made_[entry] = real;
  }

  std::string root_;
  const Overlay& overlay_;
  std::map<fs::path, fs::path> made_;  // Each entry, and the real path that it stands for.
  std::set<fs::path> searched_;
};

std::optional<std::string> run_in_mirror(ProcessRunner& runner, std::vector<Step> steps,
                                         const Overlay& overlay, const fs::path& root) {
  Mirror mirror(root, overlay);
  std::erase_if(steps, [](const Step& step) { return step.stage != Stage::preprocess; });
  for (Step& step : steps) mirror.redirect(step.process);
  mirror.link_neighbours();
  run_stage(runner, steps, Stage::preprocess);
  for (const Step& step : steps) {
    if (auto stray = mirror.restore_paths(step)) return stray;
  }
  return std::nullopt;
}

}  // namespace

void run_preprocessor(ProcessRunner& runner, std::span<const Step> steps, const Overlay& overlay,
                      const ScratchFolder& scratch) {
  if (overlay.texts.empty()) {
    run_stage(runner, steps, Stage::preprocess);
    return;
  }
  const fs::path root = scratch.path() / "mirror";
  try {
    // "#pragma once" hides a second path to a file until that file has a copy.
    Overlay wider = overlay;
    while (const auto stray = run_in_mirror(runner, {steps.begin(), steps.end()}, wider, root)) {
      if (std::ranges::count(wider.own_files, *stray) != 0)
        fail("{} is included by a path that no flag leads to, so a copy cannot stand in for it",
             display_path(*stray));
      wider.own_files.push_back(*stray);
    }
  } catch (const std::runtime_error& error) {
    throw Error(replaced(error.what(), root.string(), ""));
  }
}

}  // namespace kernfit

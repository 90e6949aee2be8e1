#include "toolkit/project.h"

#include <algorithm>
#include <set>

#include "support/encoding.h"
#include "support/error.h"
#include "support/json.h"
#include "support/text.h"
#include "toolkit/kokkos.h"
#include "toolkit/shell_words.h"

namespace kernfit {
namespace {

// Leaves out what stands before nvcc: ccache, a log's prefix. Empty where the command is not nvcc's.
Words from_nvcc_on(const Words& words) {
  const auto nvcc = std::ranges::find_if(words, [](const std::string& word) {
    return word.starts_with('-') || fs::path(word).filename() == "nvcc";
  });
  return nvcc == words.end() || nvcc->starts_with('-') ? nvcc_command_of_kokkos(words)
                                                       : Words(nvcc, words.end());
}

void add_unit(Project& project, Unit unit) {
  if (std::ranges::count(project.units, unit) == 0) project.units.push_back(std::move(unit));
}

Words command_of(const Json& entry) {
  Words words;
  if (const Json arguments = entry.optional("arguments"); !arguments.is_null()) {
    for (const Json& word : arguments.items()) words.emplace_back(word.text());
    return words;
  }
  const Json command = entry.optional("command");
  if (command.is_null()) fail("an entry has neither \"command\" nor \"arguments\"");
  for (const Words& part : split_commands(command.text())) {
    if (words.empty()) words = from_nvcc_on(part);
  }
  return words;
}

// Bear also records the tools that nvcc starts, on files that are gone.
bool is_nvcc_internal(const Words& words) {
  return std::ranges::count(words, "-D__NVCC__") != 0 || contains(joined(words, " "), "tmpxft_");
}

Project read_database(const Json& database, const fs::path& home) {
  Project project;
  std::set<fs::path> foreign;
  for (const Json& entry : database.items()) {
    if (!entry.is_object() || !entry.optional("file").is_text()) fail("an entry names no \"file\"");
    const fs::path folder = home / entry.optional("directory").text();
    const fs::path file = (folder / entry["file"].text()).lexically_normal();
    const Words all_words = command_of(entry);
    const Words words = from_nvcc_on(all_words);
    if (words.empty()) {
      if (file.extension() == ".cu" && !is_nvcc_internal(all_words)) foreign.insert(file);
      continue;
    }
    try {
      for (Unit& unit : parse_nvcc_command(words, folder).units()) add_unit(project, std::move(unit));
    } catch (const Error& error) {
      project.errors.push_back(formatted("{}: {}", display_path(file), error.what()));
    }
  }
  for (const Unit& unit : project.units) foreign.erase(unit.path());
  for (const fs::path& file : foreign)
    project.errors.push_back(display_path(file) + ": nvcc does not compile it. Give its object file instead");
  return project;
}

// Follows the folder that each command ran in, from `cd` and from what make and Ninja announce.
class LogReader {
 public:
  explicit LogReader(fs::path home) : home_(std::move(home)) {}

  Project read(std::string_view text) {
    const std::string whole_lines = replaced(replaced(text, "\r", ""), "\\\n", " ");
    for (const std::string_view line : split(whole_lines, '\n')) {
      if (const auto folder = announced(line, ": Entering directory ")) entered_.push_back(home_ / *folder);
      if (const auto folder = announced(line, ": Leaving directory ")) {
        const auto left = std::ranges::find(entered_, home_ / *folder);
        if (left != entered_.end()) entered_.erase(left);
      }
      if (contains(line, "nvcc")) read_commands(line);
    }
    return std::move(project_);
  }

 private:
  static std::optional<fs::path> announced(std::string_view line, std::string_view phrase) {
    const size_t at = line.find(phrase);
    if (at == std::string_view::npos || line.size() < at + phrase.size() + 2) return std::nullopt;
    line.remove_prefix(at + phrase.size());
    return line.substr(1, line.size() - 2);
  }

  void read_commands(std::string_view line) {
    fs::path change;
    for (const Words& command : split_commands(line)) {
      if (command.size() >= 2 && command[command.size() - 2] == "cd") change /= command.back();
      const Words words = from_nvcc_on(command);
      // nvcc's own messages start with its name too.
      if (words.size() < 2 || words[1].starts_with("warning") || words[1] == "fatal" || words[1] == "error")
        continue;
      add_command(words, change);
    }
  }

  // A parallel make is in several folders at once, so the command's files decide among them.
  void add_command(const Words& words, const fs::path& change) {
    std::vector<fs::path> folders = entered_.empty() ? std::vector{home_} : entered_;
    std::map<fs::path, std::vector<Unit>> readings;
    std::string problem;
    const auto try_folder = [&](const fs::path& folder) {
      try {
        std::vector<Unit> units = parse_nvcc_command(words, folder / change).units();
        for (const Unit& unit : units) {
          if (!fs::exists(unit.path()))
            fail("{}: the log compiles it, but it is not there", display_path(unit.path()));
        }
        const fs::path key = units.empty() ? fs::path() : units.front().path();
        readings[key] = std::move(units);
      } catch (const Error& error) {
        if (problem.empty()) problem = error.what();
      }
    };
    std::ranges::for_each(folders, try_folder);
    if (readings.empty()) try_folder(fs::current_path());
    if (readings.size() == 1) {
      for (Unit& unit : readings.begin()->second) add_unit(project_, std::move(unit));
    } else if (!readings.empty()) {
      project_.errors.push_back(
          formatted("the log does not show whether a command compiles {} or {}. Log the build with make -j1",
                    display_path(readings.begin()->first), display_path(readings.rbegin()->first)));
    } else if (contains(joined(words, " "),
                        ".cu")) {  // A link's response files may be gone, and are not needed.
      project_.errors.push_back(problem);
    }
  }

  fs::path home_;
  std::vector<fs::path> entered_;
  Project project_;
};

}  // namespace

Project read_project(const fs::path& path) {
  std::error_code error;
  const bool is_folder = fs::is_directory(path, error);
  const fs::path file = is_folder ? path / "compile_commands.json" : path;
  if (is_folder && !fs::exists(file, error)) {
    fail(
        "{}: it has no compile_commands.json. Configure CMake with -DCMAKE_EXPORT_COMPILE_COMMANDS=ON, build "
        "under `bear --`, or give -p a verbose build log",
        path.string());
  }
  const std::string content = read_file(file);
  return at_place(
      [&] { return file.string(); },
      [&] {
        std::string converted;
        const std::string_view text = as_utf8(content, converted);
        const fs::path home = fs::absolute(file).parent_path();
        std::string_view start = trimmed(text);
        // Ninja's and CMake's logs start with a bracket too.
        const bool is_list =
            consume(start, "[") && (trimmed(start).starts_with('{') || file.extension() == ".json");
        Project project = is_list ? Project() : LogReader(home).read(text);
        if (is_list)
          read_json(text, "commands", [&](const Json& list) { project = read_database(list, home); });
        if (project.units.empty() && project.errors.empty()) {
          fail("no command in it compiles CUDA with nvcc{}",
               is_list ? "" : ". Log a full build with `make VERBOSE=1` or `ninja -v`");
        }
        return project;
      });
}

void keep_targets(Project& project, const Words& targets) {
  if (targets.empty()) return;
  std::set<std::string> names;
  for (const Unit& unit : project.units) names.insert(unit.target);
  names.erase("");
  const Words known(names.begin(), names.end());
  for (const std::string& target : targets) {
    if (names.contains(target)) continue;
    fail("--target: no CUDA file belongs to '{}'. {}{}", target,
         known.empty() ? "This build names no targets." : formatted("The targets are {}.", listed(known, 10)),
         known.size() > 10 ? suggestion(target, known) : "");
  }
  std::erase_if(project.units,
                [&](const Unit& unit) { return std::ranges::count(targets, unit.target) == 0; });
}

bool is_source_file(const std::string& input) {
  return !input.starts_with('-') && !input.starts_with('@') &&
         !parse_nvcc_command({"nvcc", "-x", "cu", input}, {}).sources.empty();
}

void keep_files(Project& project, Words& inputs) {
  const auto real = [](const fs::path& path) {
    std::error_code error;
    return fs::weakly_canonical(fs::absolute(path), error);
  };
  if (inputs.empty()) return;
  std::map<fs::path, bool> is_named;
  for (const Unit& unit : project.units) is_named[real(unit.path())] = false;
  const auto take = [&](const std::string& input) {
    const auto found = is_named.find(real(input));
    if (found != is_named.end()) found->second = true;
    return found != is_named.end();
  };
  if (std::erase_if(inputs, take) == 0) return;
  const auto named = [&](const Unit& unit) { return is_named.at(real(unit.path())); };
  const bool links =
      std::ranges::any_of(project.units, [&](const Unit& unit) { return unit.relocatable && named(unit); });
  std::erase_if(project.units,
                [&](const Unit& unit) { return !named(unit) && !(links && unit.relocatable); });
  if (!links) project.errors.clear();  // They are about other files.
}

}  // namespace kernfit

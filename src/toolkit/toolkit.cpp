#include "toolkit/toolkit.h"

#include <algorithm>

#include "support/bytes.h"
#include "support/text.h"
#include "toolkit/steps.h"

namespace kernfit {
namespace {

// Everything but files that decides which steps nvcc runs, and what they do.
Words settings_key(const Unit& unit) {
  Words key = unit.flags;
  key.insert(key.end(), {file_stamp(require_tool(unit.nvcc, unit.folder)), unit.folder.string()});
  for (const char* name : {"PATH", "NVCC_CCBIN", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "INCLUDES",
                           "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "PTXAS_FLAGS"})
    key.push_back(environment(name));
  return key;
}

// The preprocessor marks each file that it enters with: # 1 "path"
void add_included_files(const Step& preprocess, Dependencies& dependencies) {
  const fs::path& folder = preprocess.process.folder;
  const MappedFile output(preprocess.output());
  constexpr std::string_view marker = "# 1 \"";
  std::string_view text = output.bytes();
  std::set<std::string_view> paths;
  for (size_t at = 0; (at = find_text(text, marker)) != std::string_view::npos;) {
    text.remove_prefix(at + marker.size());
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.starts_with('<') && !contains(line, "//\"")) paths.insert(line.substr(0, line.rfind('"')));
  }
  for (const std::string_view path : paths) {
    const fs::path file = folder / replaced(replaced(path, "\\\"", "\""), "\\\\", "\\");
    dependencies.files.insert(file.string());
    dependencies.folders.insert(file.parent_path().string());
  }
  const Words& words = preprocess.process.words;
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    std::string_view word = words[i];
    if (consume(word, "-I") || consume(word, "-isystem") || consume(word, "-iquote"))
      dependencies.folders.insert((folder / (word.empty() ? words[i + 1] : word)).string());
  }
}

std::string packed_logs(std::span<const Step> steps, const Words& outputs) {
  std::string packed;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (steps[i].stage != Stage::ptxas || outputs[i].find('\0') != std::string::npos) continue;
    for (std::string_view word : steps[i].process.words) {
      if (consume(word, "-arch=") && !word.empty()) packed += std::string(word) + '\0' + outputs[i] + '\0';
    }
  }
  return packed + '\0';
}

}  // namespace

std::string Toolkit::cached(const Words& key, const Make& make) {
  if (std::optional<std::string> known = cache_.find(key)) return std::move(*known);
  const ScratchFolder scratch;
  const fs::file_time_type began = fs::file_time_type::clock::now();
  Dependencies dependencies;
  try {
    std::string result = read_file(make(scratch, dependencies));
    cache_.store(key, dependencies, result, began);
    return result;
  } catch (const Error& error) {
    // The folder is gone by the time that anyone reads this.
    throw Error(replaced(error.what(), (scratch.path() / "").string(), ""));
  }
}

std::string Toolkit::compile(const Unit& unit, PtxasLogs* logs) {
  Words key = settings_key(unit);
  key.insert(key.end(),
             {"with logs", joined(unit.arch_flags, " "), unit.relocatable ? "relocatable" : "whole",
              unit.source, digest(MappedFile(unit.folder / unit.source).bytes())});
  // An entry is each architecture and its log, all ended by NULs, then one more NUL and the fatbin.
  const std::string entry = cached(key, [&](const ScratchFolder& scratch, Dependencies& dependencies) {
    std::vector<Step> steps = compile_steps(runner_, unit, scratch);
    for (Step& step : steps) {
      if (step.stage == Stage::ptxas) step.process.words.emplace_back("-v");
    }
    for (const Stage stage : {Stage::preprocess, Stage::cicc}) run_stage(runner_, steps, stage);
    std::string result = packed_logs(steps, run_stage(runner_, steps, Stage::ptxas));
    run_stage(runner_, steps, Stage::fatbinary);
    for (const Step& step : steps) {
      dependencies.tools.insert(step.process.words.front());
      if (step.stage == Stage::preprocess) add_included_files(step, dependencies);
    }
    result += read_file(steps.back().output());
    write_file(scratch.path() / "entry", result);
    return scratch.path() / "entry";
  });
  std::string_view rest = entry;
  const auto next = [&rest] {
    std::string field(rest.substr(0, rest.find('\0')));
    rest.remove_prefix(std::min(field.size() + 1, rest.size()));
    return field;
  };
  for (std::string arch = next(); !arch.empty(); arch = next()) {
    const std::string log = next();
    if (logs != nullptr) (*logs)[arch] += log;
  }
  return std::string(rest);
}

std::string Toolkit::link(const Unit& unit, std::span<const std::string_view> fatbins, Arch arch, bool lto) {
  Words key = settings_key(unit);
  key.insert(key.end(), {lto ? "lto" : "link", arch.name()});
  std::ranges::transform(fatbins, std::back_inserter(key), digest);
  return cached(key, [&](const ScratchFolder& scratch, Dependencies& dependencies) {
    Words files;
    for (const std::string_view fatbin : fatbins) {
      files.push_back((scratch.path() / formatted("unit{}.fatbin", files.size() + 1)).string());
      write_file(files.back(), fatbin);
    }
    const Step step = link_step(runner_, unit, files, arch, lto, scratch);
    dependencies.tools.insert(step.process.words.front());
    run_stage(runner_, {&step, 1}, Stage::nvlink);
    return step.output();
  });
}

std::string Toolkit::assemble(std::string_view ptx, Arch arch, const Words& options) {
  Words words{require_tool("ptxas", ""), "-arch=" + arch.name(), "input.ptx", "-o", "output.cubin"};
  std::ranges::copy(options, std::back_inserter(words));
  Words key = words;
  key.insert(key.end(), {file_stamp(words.front()), digest(ptx)});
  return cached(key, [&](const ScratchFolder& scratch, Dependencies&) {
    write_file(scratch.path() / "input.ptx", ptx);
    const Step step{Stage::ptxas, {words, scratch.path(), {{"TMPDIR", scratch.path().string()}}}};
    run_stage(runner_, {&step, 1}, Stage::ptxas);
    return scratch.path() / step.output();
  });
}

}  // namespace kernfit

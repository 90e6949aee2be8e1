#include "toolkit/toolkit.h"

#include <algorithm>

#include "support/bytes.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/dependencies.h"

namespace kernfit {
namespace {

// Everything but files and flags that decides which steps nvcc runs, and what they do.
Words surroundings_key(const Unit& unit) {
  Words key{file_stamp(require_tool(unit.nvcc, unit.folder)), unit.folder.string()};
  for (const char* name : {"PATH", "NVCC_CCBIN", "CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH", "INCLUDES",
                           "SYSTEM_INCLUDES", "CUDAFE_FLAGS", "PTXAS_FLAGS"})
    key.push_back(environment(name));
  return key;
}

Words settings_key(const Unit& unit) {
  Words key = surroundings_key(unit);
  std::ranges::copy(unit.flags, std::back_inserter(key));
  return key;
}

void add_texts(Words& key, const Unit& unit, const Overlay& overlay) {
  key.insert(key.end(), {unit.source, digest(MappedFile(unit.folder / unit.source).bytes())});
  for (const auto& [path, text] : overlay.texts) key.insert(key.end(), {path.string(), digest(text)});
}

Words unit_key(const char* product, const Unit& unit, const Overlay& overlay) {
  Words key = settings_key(unit);
  key.insert(key.end(), {product, joined(unit.arch_flags, " "), unit.relocatable ? "relocatable" : "whole"});
  for (const int sm : unit.wanted_sms) key.push_back(formatted("only sm_{}", sm));
  add_texts(key, unit, overlay);
  return key;
}

void add_words(Words& key, const Step& step, const ScratchFolder& scratch) {
  for (const std::string& word : step.process.words)
    key.push_back(replaced(word, scratch.path().string(), ""));
}

// Each field follows its size and a space.
std::string packed(const Words& fields) {
  std::string text;
  for (const std::string& field : fields) append(text, "{} {}", field.size(), field);
  return text;
}

Words unpacked(std::string_view text) {
  Words fields;
  while (!text.empty()) {
    const size_t space = text.find(' ');
    const auto size = static_cast<size_t>(to_integer(text.substr(0, space)).value_or(0));
    fields.emplace_back(slice(text, space + 1, size, "a cached result"));
    text.remove_prefix(space + 1 + size);
  }
  return fields;
}

std::string packed_step(const Step& step) {
  Words fields{std::string(1, static_cast<char>(step.stage)), step.process.folder.string(),
               packed(step.process.words)};
  for (const auto& [name, value] : step.process.variables) fields.insert(fields.end(), {name, value});
  return packed(fields);
}

Step unpacked_step(std::string_view text, std::string_view old_scratch, std::string_view scratch) {
  const Words fields = unpacked(text);
  Step step{static_cast<Stage>(fields[0][0]), {.folder = fields[1]}};
  for (const std::string& word : unpacked(fields[2]))
    step.process.words.push_back(replaced(word, old_scratch, scratch));
  for (size_t i = 3; i < fields.size(); i += 2)
    step.process.variables[fields[i]] = replaced(fields[i + 1], old_scratch, scratch);
  return step;
}

// As Unit::cap_registers spells it.
constexpr std::string_view ptxas_prefix = "-Xptxas=";
bool is_ptxas_cap(std::string_view flag) {
  return consume(flag, ptxas_prefix) &&
         (consume(flag, "--maxrregcount=") || consume(flag, "--device-function-maxrregcount=")) &&
         to_integer(flag);
}

// The PTX and the LTO-IR.
Words front_end_outputs(std::span<const Step> steps) {
  Words files;
  for (const Step& step : steps) {
    const Words& words = step.process.words;
    for (size_t i = 0; step.stage == Stage::cicc && i + 1 < words.size(); ++i) {
      if (words[i] == "-o" || words[i] == "-olto") files.push_back(words[i + 1]);
    }
  }
  return files;
}

std::string device_prototypes(std::span<const Step> steps) {
  std::string prototypes;
  for (const Step& step : steps) {
    const Words& words = step.process.words;
    const auto option = std::ranges::find(words, "--gen_device_file_name");
    const bool has_lines =
        std::ranges::count(words, "-generate-line-info") + std::ranges::count(words, "-g") > 0;
    if (step.stage != Stage::cicc || !has_lines || words.end() - option < 2) continue;
    const std::string code = read_file_if_there(option[1]).value_or("");
    for (const std::string_view line : split(code, '\n')) {
      if (line.starts_with("___device__(") && line.ends_with(");")) append(prototypes, "{}\n", line);
    }
  }
  return prototypes;
}

}  // namespace

std::string Toolkit::cached(const Words& key, const Make& make) {
  if (std::optional<std::string> known = cache_.find(key)) return std::move(*known);
  const ScratchFolder scratch;
  const fs::file_time_type began = fs::file_time_type::clock::now();
  Dependencies dependencies;
  try {
    std::string result = make(scratch, dependencies);
    cache_.store(key, dependencies, result, memo_.enabled() ? memo_.began() : began);
    return result;
  } catch (const Error& error) {
    // The folder is gone by the time that anyone reads this.
    throw Error(replaced(error.what(), (scratch.path() / "").string(), ""));
  }
}

// Asking nvcc takes as long as ptxas needs for a small unit, so variants share its answer where they can.
std::vector<Step> Toolkit::steps_of(Unit unit, const ScratchFolder& scratch) {
  if (!memo_.enabled() || unit.has_lto()) return compile_steps(runner_, unit, scratch);
  Words caps;
  for (; !unit.flags.empty() && is_ptxas_cap(unit.flags.back()); unit.flags.pop_back())
    caps.insert(caps.begin(), unit.flags.back().substr(ptxas_prefix.size()));
  const std::string folder = scratch.path().string();
  std::vector<Step> steps;
  const std::optional<Words> earlier = memo_.recall_or(unit_key("steps", unit, {}), [&] {
    steps = compile_steps(runner_, unit, scratch);
    Words fields{folder};
    std::ranges::transform(steps, std::back_inserter(fields), packed_step);
    return fields;
  });
  for (size_t i = 1; earlier && i < earlier->size(); ++i)
    steps.push_back(unpacked_step((*earlier)[i], earlier->front(), folder));
  for (Step& step : steps) {
    if (step.stage == Stage::ptxas) std::ranges::copy(caps, std::back_inserter(step.process.words));
  }
  return steps;
}

// Returns the user's own files, packed, and the prototypes.
Words Toolkit::run_front_end(const Unit& unit, const Overlay& overlay, std::span<const Step> steps,
                             const ScratchFolder& scratch, Dependencies& dependencies) {
  Words key = surroundings_key(unit);
  add_texts(key, unit, overlay);
  for (const Step& step : steps) {
    if (step.stage <= Stage::cicc) add_words(key, step, scratch);
  }
  const Words outputs = front_end_outputs(steps);
  const auto list = [](const auto& paths) { return packed({paths.begin(), paths.end()}); };
  Words found;
  const std::optional<Words> earlier = memo_.recall_or(key, [&] {
    run_preprocessor(runner_, steps, overlay, scratch);
    run_stage(runner_, steps, Stage::cicc);
    found = {packed(add_dependencies(steps, dependencies)), device_prototypes(steps)};
    Words fields{packed(found), list(dependencies.tools), list(dependencies.files),
                 list(dependencies.folders)};
    if (memo_.enabled()) std::ranges::transform(outputs, std::back_inserter(fields), read_file);
    return fields;
  });
  if (!earlier) return found;
  auto field = earlier->begin() + 1;
  for (auto* paths : {&dependencies.tools, &dependencies.files, &dependencies.folders})
    std::ranges::move(unpacked(*field++), std::inserter(*paths, paths->end()));
  for (const std::string& output : outputs) write_file(output, *field++);
  return unpacked(earlier->front());
}

// Returns each architecture's name, and then its log.
Words Toolkit::run_ptxas(std::span<const Step> steps, const ScratchFolder& scratch) {
  Words logs(2 * steps.size());
  parallel_for(steps.size(), [&](size_t i) {
    if (steps[i].stage != Stage::ptxas) return;
    Step step = steps[i];
    step.process.words.emplace_back("-v");
    Words key;
    add_words(key, step, scratch);
    for (std::string_view word : step.process.words) {
      if (word.ends_with(".ptx")) key.push_back(digest(MappedFile(word).bytes()));
      if (consume(word, "-arch=")) logs[2 * i] = word;
    }
    // For a virtual architecture ptxas only checks the PTX.
    const bool writes = std::ranges::count(step.process.words, "-o") != 0;
    const std::optional<Words> earlier = memo_.recall_or(key, [&] {
      logs[2 * i + 1] = run_stage(runner_, {&step, 1}, Stage::ptxas).front();
      return Words{logs[2 * i + 1], writes ? read_file_if_there(step.output()).value_or("") : ""};
    });
    if (earlier) logs[2 * i + 1] = earlier->front();
    if (earlier && writes) write_file(step.output(), earlier->back());
  });
  return logs;
}

Compiled Toolkit::compile(const Unit& unit, const Overlay& overlay) {
  Words fields =
      unpacked(cached(unit_key("device code and prototypes", unit, overlay), [&](const ScratchFolder& scratch,
                                                                                 Dependencies& dependencies) {
        const std::vector<Step> steps = steps_of(unit, scratch);
        const Words found = run_front_end(unit, overlay, steps, scratch, dependencies);
        const Words logs = run_ptxas(steps, scratch);
        run_stage(runner_, steps, Stage::fatbinary);
        return packed({read_file(steps.back().output()), packed(logs), found.at(0), found.at(1)});
      }));
  Compiled compiled{.fatbin = std::move(fields.at(0)),
                    .own_files = unpacked(fields.at(2)),
                    .prototypes = std::move(fields.at(3))};
  const Words logs = unpacked(fields[1]);
  for (size_t i = 0; i + 1 < logs.size(); i += 2) {
    if (!logs[i].empty()) compiled.logs[logs[i]] += logs[i + 1];
  }
  return compiled;
}

Words Toolkit::compile_ptx(const Unit& unit) {
  return unpacked(
      cached(unit_key("ptx", unit, {}), [&](const ScratchFolder& scratch, Dependencies& dependencies) {
        const std::vector<Step> steps = steps_of(unit, scratch);
        run_front_end(unit, {}, steps, scratch, dependencies);
        Words texts = front_end_outputs(steps);
        std::ranges::transform(texts, texts.begin(), read_file);
        return packed(texts);
      }));
}

std::string Toolkit::compile_object(const Unit& unit, const Overlay& overlay, bool device_side) {
  return cached(unit_key(device_side ? "object" : "host", unit, overlay), [&](const ScratchFolder& scratch,
                                                                              Dependencies& dependencies) {
    const std::vector<Step> steps = (device_side ? object_steps : host_steps)(runner_, unit, scratch);
    run_preprocessor(runner_, steps, overlay, scratch);
    for (const Stage stage : {Stage::cudafe, Stage::cicc}) run_stage(runner_, steps, stage);
    run_ptxas(steps, scratch);
    for (const Stage stage : {Stage::fatbinary, Stage::host}) run_stage(runner_, steps, stage);
    add_dependencies(steps, dependencies);
    return read_file(steps.back().output());
  });
}

std::string Toolkit::preprocess(const Unit& unit) {
  return cached(unit_key("macros", unit, {}), [&](const ScratchFolder& scratch, Dependencies& dependencies) {
    const std::vector<Step> steps = compile_steps(runner_, unit, scratch);
    Step step = steps.front();
    step.process.words.emplace_back("-dD");
    run_stage(runner_, {&step, 1}, Stage::preprocess);
    add_dependencies({&step, 1}, dependencies);
    return read_file(step.output());
  });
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
    return read_file(step.output());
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
    return read_file(scratch.path() / step.output());
  });
}

}  // namespace kernfit

#include "toolkit/steps.h"

#include <llvm/Support/Program.h>

#include <algorithm>

#include "support/error.h"
#include "support/parallel.h"
#include "support/text.h"
#include "toolkit/shell_words.h"

namespace kernfit {
namespace {

std::optional<std::string> find_on(const std::string& name, std::string_view path) {
  const std::vector<std::string_view> parts = split(path, llvm::sys::EnvPathSeparator);
  const std::vector<llvm::StringRef> folders(parts.begin(), parts.end());
  const auto found = llvm::sys::findProgramByName(name, folders);
  return found ? std::optional(fs::absolute(*found).string()) : std::nullopt;
}

std::optional<Stage> stage_of(const Words& words) {
  const fs::path tool = fs::path(words.front()).filename();
  if (tool == "cudafe++") return Stage::cudafe;
  if (tool == "cicc") return Stage::cicc;
  if (tool == "ptxas") return Stage::ptxas;
  if (tool == "nvlink") return Stage::nvlink;
  if (tool == "fatbinary") return Stage::fatbinary;
  if (std::ranges::count(words, "-E") != 0) return Stage::preprocess;
  if (std::ranges::count(words, "-c") != 0) return Stage::host;
  return std::nullopt;
}

// Options for the host compiler can ask it for files in the build folder.
void drop_side_outputs(Words& words) {
  for (auto word = words.begin(); word != words.end();) {
    const bool has_value = *word == "-MF" && word + 1 != words.end();
    const bool writes = word->starts_with("-MF") || word->starts_with("-Wp,-M") ||
                        word->starts_with("-save-temps") || word->starts_with("-ftime-trace");
    word = writes ? words.erase(word, word + (has_value ? 2 : 1)) : word + 1;
  }
}

// A dry run prints "#$ NAME=value" for each variable, and then "#$ command" for each step.
std::vector<Step> parse_steps(std::string_view listing, Process context) {
  std::vector<Step> steps;
  for (std::string_view line : split(listing, '\n')) {
    if (!consume(line, "#$ ")) continue;
    const std::string_view name = line.substr(0, line.find('='));
    if (name.size() < line.size() && std::ranges::all_of(name, is_word)) {
      context.variables[std::string(name)] = line.substr(name.size() + 1);
      continue;
    }
    Words words = split_words(line);
    const std::optional<Stage> stage = words.empty() ? std::nullopt : stage_of(words);
    if (!stage) continue;
    std::string& tool = words.front();
    for (const auto& [variable, value] : context.variables)
      tool = replaced(tool, formatted("${}/", variable), formatted("{}/", value));
    const auto found =
        contains(tool, "/") ? (context.folder / tool).string() : find_on(tool, context.variables["PATH"]);
    if (!found) fail("nvcc needs {}, which is not on PATH", tool);
    tool = *found;
    if (stage == Stage::preprocess || stage == Stage::host) drop_side_outputs(words);
    steps.push_back({*stage, {std::move(words), context.folder, context.variables}});
  }
  return steps;
}

// nvcc puts its process id in the names of its files. Without it, equal steps read the same.
std::string without_process_id(std::string listing) {
  constexpr std::string_view prefix = "/tmpxft_";
  const size_t at = listing.rfind(prefix);
  if (at == std::string::npos) return listing;
  return replaced(listing, listing.substr(at + 1, listing.find('_', at + prefix.size()) - at), "tmpxft_0_");
}

std::vector<Step> dry_run(ProcessRunner& runner, const Unit& unit, const Words& request,
                          const ScratchFolder& scratch) {
  Process nvcc{{require_tool(unit.nvcc, unit.folder), "--dryrun"},
               unit.folder,
               {{"TMPDIR", scratch.path().string()},
                {"PATH", environment("PATH")},
                {"CCACHE_DISABLE", "1"},
                {"NVCC_PREPEND_FLAGS", ""},
                {"NVCC_APPEND_FLAGS", ""}}};
  for (const Words* part : {&unit.flags, &request}) std::ranges::copy(*part, std::back_inserter(nvcc.words));
  const Finished listing = runner.run(nvcc);
  if (listing.succeeded) return parse_steps(without_process_id(listing.output), nvcc);
  std::string message = "nvcc refuses to compile it:";
  for (const std::string_view line : split(trimmed(listing.output), '\n')) {
    if (!line.starts_with("#$ ")) append(message, "\n{}", line);
  }
  throw Error(message);
}

std::vector<Step> steps_up_to(Stage last, const char* mode, ProcessRunner& runner, const Unit& unit,
                              const ScratchFolder& scratch) {
  Words request = unit.arch_flags;
  if (unit.relocatable) request.emplace_back("-rdc=true");
  request.insert(request.end(),
                 {mode, "-x", "cu", unit.source, "-o", (scratch.path() / "unit.out").string()});
  std::vector<Step> steps = dry_run(runner, unit, request, scratch);
  if (steps.empty() || steps.back().stage != last) fail("with these flags nvcc makes no device code");
  return steps;
}

// fatbinary takes each entry as "--image3=kind=elf,sm=90a,file=PATH".
std::optional<int> image_sm(std::string_view word) {
  if (!word.starts_with("--image3=") || !contains(word, ",sm=")) return std::nullopt;
  word.remove_prefix(word.find(",sm=") + 4);
  const auto arch = Arch::parse(formatted("sm_{}", word.substr(0, word.find(','))));
  return arch ? std::optional(arch->sm) : std::nullopt;
}

// Leaves the fatbin only its entries for `sms`, and the steps that lead to those.
std::vector<Step> only_for(const std::vector<int>& sms, std::vector<Step> steps) {
  if (sms.empty()) return steps;
  std::erase_if(steps.back().process.words, [&](const std::string& word) {
    const std::optional<int> sm = image_sm(word);
    return sm && std::ranges::count(sms, *sm) == 0;
  });
  std::vector<Step> kept{steps.back()};
  std::string needed = joined(steps.back().process.words, "\n");
  for (auto step = steps.rbegin() + 1; step != steps.rend(); ++step) {
    const Words& words = step->process.words;
    if (std::ranges::count(words, "-o") == 0 || !contains(needed, step->output().string())) continue;
    needed += '\n' + joined(words, "\n");
    kept.insert(kept.begin(), *step);
  }
  // One run of cicc writes the module's id for the others.
  const auto writes_id = [](const Step& step) {
    return std::ranges::count(step.process.words, "--gen_module_id_file") != 0;
  };
  const auto cicc = std::ranges::find(kept, Stage::cicc, &Step::stage);
  if (cicc == kept.end() || std::ranges::none_of(steps, writes_id) || std::ranges::any_of(kept, writes_id))
    return kept;
  cicc->process.words.insert(cicc->process.words.begin() + 1, "--gen_module_id_file");
  return kept;
}

// For LTO nvlink loads libnvvm from nvvm/lib64. A toolkit made of wheels keeps it in lib.
void lead_to_libnvvm(Words& words, const ScratchFolder& scratch) {
  for (std::string& word : words) {
    std::string_view value = word;
    if (!consume(value, "-nvvmpath=")) continue;
    const fs::path nvvm = value;
    const fs::path stand_in = scratch.path() / "nvvm";
    std::error_code error;
    if (fs::exists(nvvm / "lib64", error)) continue;
    fs::create_directories(stand_in / "lib64", error);
    // The wheel has only the numbered name, and nvlink asks for the plain one.
    for (const char* name : {"libnvvm.so", "libnvvm.so.4"})
      fs::create_symlink(nvvm / "../lib/libnvvm.so.4", stand_in / "lib64" / name, error);
    fs::create_directory_symlink(nvvm / "libdevice", stand_in / "libdevice", error);
    word = "-nvvmpath=" + stand_in.string();
  }
}

// What ptxas -v adds would bury an error.
std::string without_figures(std::string_view output) {
  std::string rest;
  for (const std::string_view line : split(output, '\n')) {
    if (!line.starts_with("ptxas info") && !contains(line, " bytes stack frame, "))
      append(rest, "{}\n", line);
  }
  return rest;
}

}  // namespace

fs::path Step::output() const {
  for (size_t i = 0; i < process.words.size(); ++i) {
    std::string_view word = process.words[i];
    if (consume(word, "--create=")) return word;
    if (word == "-o" && i + 1 < process.words.size()) return process.words[i + 1];
  }
  fail("nvcc names no output for {}", process.words.front());
}

std::optional<std::string> find_tool(const std::string& name) {
  std::string path = environment("PATH");
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH"}) {
    if (const std::string root = environment(variable); !root.empty())
      append(path, "{}{}/bin", llvm::sys::EnvPathSeparator, root);
  }
  return find_on(name, path);
}

std::string require_tool(const std::string& name, const fs::path& folder) {
  if (contains(name, "/")) {
    if (std::error_code error; fs::exists(folder / name, error)) return (folder / name).string();
    fail("the build uses {}, which is not there. Install that CUDA toolkit, or configure the build again",
         name);
  }
  if (const auto found = find_tool(name)) return *found;
  fail(
      "{} is needed to compile this input, and is not on PATH. Install the CUDA toolkit and put its bin "
      "folder "
      "on PATH, or set CUDA_HOME. A built object, library or program needs no toolkit",
      name);
}

std::vector<Step> compile_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch) {
  return only_for(unit.wanted_sms, steps_up_to(Stage::fatbinary, "-fatbin", runner, unit, scratch));
}

std::vector<Step> object_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch) {
  return steps_up_to(Stage::host, "-c", runner, unit, scratch);
}

std::vector<Step> host_steps(ProcessRunner& runner, const Unit& unit, const ScratchFolder& scratch) {
  std::vector<Step> steps = object_steps(runner, unit, scratch);
  const auto cudafe = std::ranges::find(steps, Stage::cudafe, &Step::stage);
  const Words words = cudafe == steps.end() ? Words() : cudafe->process.words;
  const auto stubs = std::ranges::find(words, "--stub_file_name");
  if (words.end() - stubs < 2) fail("with these flags nvcc makes no host code");
  write_file(scratch.path() / stubs[1], "");
  std::erase_if(steps, [&](const Step& step) {
    if (step.stage == Stage::preprocess) return std::ranges::count(words, step.output().string()) == 0;
    return step.stage != Stage::cudafe && step.stage != Stage::host;
  });
  return steps;
}

Step link_step(ProcessRunner& runner, const Unit& unit, const Words& fatbins, Arch arch, bool lto,
               const ScratchFolder& scratch) {
  Words request = fatbins;
  if (lto && std::ranges::count(unit.flags, "-dlto") == 0) request.emplace_back("-dlto");
  request.insert(request.end(), {"-dlink", "-cubin", "-arch=" + arch.name(), "-o",
                                 (scratch.path() / "linked.cubin").string()});
  for (Step& step : dry_run(runner, unit, request, scratch)) {
    if (step.stage != Stage::nvlink) continue;
    step.process.words.emplace_back("--ignore-host-info");
    step.process.folder = scratch.path();
    lead_to_libnvvm(step.process.words, scratch);
    return step;
  }
  fail("with these flags nvcc runs no device link");
}

bool nvcc_finds_libnvvm(ProcessRunner& runner, const Unit& unit, Arch arch) {
  const ScratchFolder scratch;
  link_step(runner, unit, {"unit.fatbin"}, arch, true, scratch);
  return !fs::exists(scratch.path() / "nvvm");
}

Words run_stage(ProcessRunner& runner, std::span<const Step> steps, Stage stage) {
  Words outputs(steps.size());
  const auto run = [&](const Step& step) {
    const Finished finished = runner.run(step.process);
    outputs[static_cast<size_t>(&step - steps.data())] = finished.output;
    if (finished.succeeded) return;
    const bool needs_link = contains(finished.output, "Unresolved extern");
    const std::string tool = fs::path(step.process.words.front()).filename().string();
    fail("{}:\n{}{}",
         stage <= Stage::cicc || stage == Stage::host ? "it does not compile" : tool + " refuses it",
         trimmed(without_figures(finished.output)),
         needs_link ? "\nA device function in another file needs -rdc=true, and that file among the inputs."
                    : "");
  };
  std::vector<const Step*> independent;
  for (const Step& step : steps) {
    if (step.stage != stage) continue;
    // The other architectures read the module's id, which names its static functions.
    if (std::ranges::count(step.process.words, "--gen_module_id_file") != 0) {
      run(step);
    } else {
      independent.push_back(&step);
    }
  }
  parallel_for(independent.size(), [&](size_t i) { run(*independent[i]); });
  return outputs;
}

}  // namespace kernfit

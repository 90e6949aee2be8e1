#include "toolkit/unit.h"

#include <algorithm>

#include "support/error.h"
#include "support/text.h"
#include "toolkit/shell_words.h"

namespace kernfit {
namespace {

// Lists of nvcc's options, with a space on both sides of each.
constexpr std::string_view output_switches =
    " -c --compile -dc --device-c -dw --device-w -cubin --cubin -ptx --ptx -fatbin --fatbin -ltoir --ltoir"
    " -dlink --device-link -link --link -lib --lib -run --run -shared --shared -cuda --cuda -MD -MMD -MP"
    " --generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile"
    " --generate-dependency-targets -keep --keep -save-temps --save-temps -clean --clean-targets -v --verbose"
    " -dryrun --dryrun -objtemp --objdir-as-tempdir -res-usage --resource-usage ";
constexpr std::string_view output_options =
    " -o --output-file -odir --output-directory -MF --dependency-output -MT --dependency-target-name -MQ"
    " -keep-dir --keep-dir -time --time -t --threads -fdevice-time-trace --fdevice-time-trace -l --library"
    " -run-args --run-args ";
constexpr std::string_view codeless_switches =
    " -E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies -optix-ir --optix-ir ";
constexpr std::string_view arch_options =
    " -arch --gpu-architecture -code --gpu-code -gencode --generate-code ";
constexpr std::string_view response_options = " -optf --options-file ";
constexpr std::string_view rdc_options = " -rdc --relocatable-device-code ";
constexpr std::string_view language_options = " -x --x ";
constexpr std::string_view ptxas_lists = " -Xptxas --ptxas-options ";
constexpr std::string_view register_options = " -maxrregcount --maxrregcount ";
constexpr std::string_view lto_switches = " -dlto --dlink-time-opt -lto --lto ";
// Their values could be taken for options or for files to compile.
constexpr std::string_view other_options =
    " -Xcompiler --compiler-options -Xlinker --linker-options -Xnvlink --nvlink-options -Xarchive"
    " --archive-options -Xcudafe -Xcicc -Xfatbin -include --pre-include -D --define-macro -U"
    " --undefine-macro -I --include-path -isystem --system-include -L --library-path -ccbin"
    " --compiler-bindir ";
constexpr std::string_view host_sources = " .c .cc .cpp .cxx .c++ .C .cuh .h .hpp ";
constexpr std::string_view link_inputs = " .o .obj .a .lib .so .res .cubin .fatbin .ptx ";
constexpr int deepest_response_file = 16;

bool in(std::string_view list, std::string_view name) { return contains(list, formatted(" {} ", name)); }

struct Option {
  Words words;
  std::string name;  // Empty for a file.
  std::string value;
};

std::vector<Option> options_of(std::span<const std::string> words) {
  std::vector<Option> options;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    Option& option = options.emplace_back(Option{{word}, "", word});
    if (!word.starts_with('-')) continue;
    option.name = word.substr(0, word.find('='));
    option.value = word.substr(std::min(word.size(), option.name.size() + 1));
    const std::array with_values{output_options,   arch_options, response_options, rdc_options,
                                 language_options, ptxas_lists,  register_options, other_options};
    if (i + 1 < words.size() && std::ranges::any_of(with_values, [&](auto list) { return in(list, word); }))
      option.value = option.words.emplace_back(words[++i]);
  }
  return options;
}

// CMake keeps a target's objects in CMakeFiles/<target>.dir.
std::string cmake_target(const fs::path& object) {
  for (auto part = object.begin(); part != object.end(); ++part) {
    const auto next = std::next(part);
    if (*part == "CMakeFiles" && next != object.end() && next->extension() == ".dir")
      return next->stem().string();
  }
  return "";
}

// Rewrites the options for which `rewrite` gives new words.
void rewrite_options(Words& flags, FlagChange& change,
                     const std::function<std::optional<Words>(const Option&)>& rewrite) {
  Words result;
  for (const Option& option : options_of(flags)) {
    const std::optional<Words> words = rewrite(option);
    std::ranges::copy(words.value_or(option.words), std::back_inserter(result));
    if (!words || *words == option.words) continue;
    std::ranges::copy(option.words, std::back_inserter(change.remove));
    std::ranges::copy(*words, std::back_inserter(change.add));
  }
  flags = std::move(result);
}

std::optional<Words> without_ptxas_cap(const Option& option, bool of_device_functions) {
  if (!in(ptxas_lists, option.name)) return std::nullopt;
  Words kept;
  const Words words = split_words(replaced(option.value, ",", " "));
  for (size_t i = 0; i < words.size(); ++i) {
    if (!contains(words[i], "maxrregcount") || contains(words[i], "func") != of_device_functions) {
      kept.push_back(words[i]);
    } else if (!contains(words[i], "=")) {
      ++i;
    }
  }
  if (kept.size() == words.size()) return std::nullopt;
  return kept.empty() ? Words() : Words{"-Xptxas=" + joined(kept, ",")};
}

std::optional<Words> with_code_renamed(const Option& option, std::string_view from, std::string_view to) {
  if (in(" -arch --gpu-architecture ", option.name)) return std::nullopt;
  Words words = option.words;
  for (std::string& word : words) word = replaced(word, from, to);
  return words;
}

class CommandReader {
 public:
  explicit CommandReader(NvccCommand& command) : command_(command), unit_(command.settings) {}

  void read(std::span<const std::string> words, int depth = 0) {
    if (depth > deepest_response_file) fail("its response files include each other");
    for (const Option& option : options_of(words)) {
      std::string_view files = option.value;
      if (!in(response_options, option.name) && !(option.name.empty() && consume(files, "@"))) {
        take(option);
        continue;
      }
      for (const std::string_view file : split(files, ','))
        read(split_words(read_file(unit_.folder / file)), depth + 1);
    }
  }

  void finish() {
    if (command_.compiles_as_cuda) std::ranges::copy(host_files_, std::back_inserter(command_.sources));
    unit_.target = cmake_target(output_);
    // A command that compiles and links at once shows its whole link.
    if (unit_.target.empty() && links_ && !has_link_inputs_) unit_.target = output_.filename().string();
  }

 private:
  void take(const Option& option) {
    const std::string& name = option.name;
    const std::string extension = name.empty() ? fs::path(option.value).extension().string() : "";
    if (in(" -o --output-file ", name)) output_ = option.value;
    if (in(" -c --compile -dc --device-c -dw --device-w -cubin --cubin -ptx --ptx -fatbin --fatbin ", name))
      links_ = false;
    if (in(" -dc --device-c ", name)) unit_.relocatable = true;
    if (in(" -dc --device-c ", name) || in(rdc_options, name))
      std::ranges::copy(option.words, std::back_inserter(unit_.relocatable_flags));
    if (extension == ".cu") {
      command_.sources.push_back(option.value);
    } else if (in(host_sources, extension)) {
      host_files_.push_back(option.value);
    } else if (in(link_inputs, extension) || (name.empty() && contains(option.value, ".so."))) {
      has_link_inputs_ = true;
    } else if (in(codeless_switches, name)) {
      command_.makes_code = false;
    } else if (in(rdc_options, name)) {
      unit_.relocatable = option.value == "true";
    } else if (in(language_options, name)) {
      command_.compiles_as_cuda = option.value == "cu";
    } else if (!in(output_switches, name) && !in(output_options, name) && !is_joined_option(name)) {
      std::ranges::copy(option.words,
                        std::back_inserter(in(arch_options, name) ? unit_.arch_flags : unit_.flags));
    }
  }

  // "-t4" or "-lfoo".
  static bool is_joined_option(std::string_view name) {
    if (consume(name, "-t")) return to_integer(name).has_value();
    return name.starts_with("-l") && !in(" -lineinfo -lto -ldir ", name);
  }

  NvccCommand& command_;
  Unit& unit_;
  Words host_files_;
  fs::path output_;
  bool links_ = true;
  bool has_link_inputs_ = false;
};

}  // namespace

void Unit::build_for(std::span<const Arch> gpus, bool add) {
  if (gpus.empty()) return;
  // "native" means the GPU of the machine that builds, which --gpu stands in for.
  if (contains(joined(arch_flags, " "), "native")) arch_flags.clear();
  if (!arch_flags.empty() && !add) return;
  for (const Arch gpu : gpus) {
    if (std::ranges::count(named_archs(), gpu.sm, &Arch::sm) == 0)
      arch_flags.push_back(formatted("-gencode=arch=compute_{0},code=sm_{0}", gpu.sm));
  }
}

std::vector<Arch> Unit::named_archs() const {
  std::string text = joined(arch_flags, " ");
  std::ranges::replace_if(text, [](char c) { return !is_word(c); }, ' ');
  std::vector<Arch> archs;
  for (const std::string_view word : split(text, ' ')) {
    if (const auto arch = Arch::parse(word); arch && word.starts_with("sm_")) archs.push_back(*arch);
  }
  return archs;
}

Words Unit::ptxas_options() const {
  Words options;
  if (relocatable) options.emplace_back("--compile-only");
  for (const Option& option : options_of(flags)) {
    if (in(register_options, option.name)) options.push_back("--maxrregcount=" + option.value);
    if (in(ptxas_lists, option.name))
      std::ranges::copy(split_words(replaced(option.value, ",", " ")), std::back_inserter(options));
  }
  return options;
}

bool Unit::has_lto() const {
  return contains(joined(arch_flags, " "), "lto_") ||
         std::ranges::any_of(flags, [](const std::string& flag) { return in(lto_switches, flag); });
}

void Unit::drop_ptxas_options() {
  FlagChange ignored;
  rewrite_options(flags, ignored, [](const Option& option) {
    return in(ptxas_lists, option.name) || in(register_options, option.name) ? std::optional(Words())
                                                                             : std::nullopt;
  });
}

FlagChange Unit::cap_registers(CapFlag flag, int registers) {
  FlagChange change;
  const bool of_device_functions = flag == CapFlag::device_functions;
  rewrite_options(flags, change, [&](const Option& option) {
    if (in(register_options, option.name) && !of_device_functions) return std::optional(Words());
    return without_ptxas_cap(option, of_device_functions);
  });
  constexpr std::array spellings{"-maxrregcount", "-Xptxas=--maxrregcount",
                                 "-Xptxas=--device-function-maxrregcount"};
  flags.push_back(
      change.add.emplace_back(formatted("{}={}", spellings[static_cast<size_t>(flag)], registers)));
  return change;
}

// nvcc refuses -dlto beside -gencode and -code, which have to name LTO-IR themselves.
FlagChange Unit::turn_lto_on() {
  FlagChange change;
  rewrite_options(arch_flags, change,
                  [](const Option& option) { return with_code_renamed(option, "sm_", "lto_"); });
  if (change.add.empty()) flags.push_back(change.add.emplace_back("-dlto"));
  return change;
}

FlagChange Unit::turn_lto_off() {
  FlagChange change;
  rewrite_options(arch_flags, change,
                  [](const Option& option) { return with_code_renamed(option, "lto_", "sm_"); });
  rewrite_options(flags, change, [](const Option& option) {
    return in(lto_switches, option.name) ? std::optional(Words()) : std::nullopt;
  });
  return change;
}

FlagChange Unit::turn_relocatable_off() {
  FlagChange change = turn_lto_off();
  rewrite_options(relocatable_flags, change,
                  [](const Option& option) { return in(rdc_options, option.name) ? Words() : Words{"-c"}; });
  relocatable_flags.clear();
  relocatable = false;
  return change;
}

std::vector<Unit> NvccCommand::units() const {
  std::vector<Unit> result(makes_code ? sources.size() : 0, settings);
  for (size_t i = 0; i < result.size(); ++i) result[i].source = sources[i];
  return result;
}

NvccCommand parse_nvcc_command(const Words& words, const fs::path& folder) {
  NvccCommand command{.settings = {.nvcc = words.front(), .folder = folder}};
  CommandReader reader(command);
  reader.read(split_words(environment("NVCC_PREPEND_FLAGS")));
  reader.read(std::span(words).subspan(1));
  reader.read(split_words(environment("NVCC_APPEND_FLAGS")));
  reader.finish();
  return command;
}

}  // namespace kernfit

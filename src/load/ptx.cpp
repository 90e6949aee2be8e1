#include "load/ptx.h"

#include <algorithm>
#include <unordered_set>

#include "load/blob.h"
#include "model/figure_keys.h"
#include "model/gpu.h"
#include "read/decompress.h"
#include "support/text.h"
#include "toolkit/shell_words.h"
#include "toolkit/steps.h"

namespace kernfit {
namespace {

Bytes after_comments(Bytes text) {
  while (true) {
    text = trimmed(text);
    const std::string_view end = consume(text, "//") ? "\n" : consume(text, "/*") ? "*/" : "";
    if (end.empty()) return text;
    const size_t at = text.find(end);
    text = at == Bytes::npos ? Bytes() : text.substr(at + end.size());
  }
}

// The directives ".version" and ".target" open every PTX file.
Arch target_of(Bytes ptx) {
  ptx = after_comments(ptx);
  const size_t at = ptx.find(".target");
  ptx = at == Bytes::npos ? Bytes() : trimmed(ptx.substr(at + std::string_view(".target").size()));
  const std::optional<Arch> arch = Arch::parse(ptx.substr(0, ptx.find_first_of(", \t\r\n/")));
  if (!arch) fail("its PTX names no architecture in a .target directive");
  return *arch;
}

struct Assembly {
  Bytes ptx;
  Arch written_for;
  Words options;
  Place place;
};

Module assemble_for(Toolkit& toolkit, const Assembly& assembly, Arch gpu, CubinOptions cubin) {
  const Arch target{gpu.sm, assembly.written_for.suffix};
  std::string image;
  try {
    image = toolkit.assemble(assembly.ptx, target, assembly.options);
  } catch (const Error& error) {
    if (!contains(error.what(), "Unresolved extern")) throw;
    Words relocatable = assembly.options;
    relocatable.emplace_back("--compile-only");
    image = toolkit.assemble(assembly.ptx, target, relocatable);
  }
  Module module = read_cubin(image, cubin);
  module.place = assembly.place;
  module.arch = target;
  module.origin = Origin::assembled_ptx;
  for (Function& function : module.functions) {
    for (const FigureKey& figure : figure_keys) (function.*figure.member).weaken(Certainty::estimate);
    function.finality = Finality::not_final;
    function.doubt = "they come from ptxas, and the driver's JIT may compile this PTX differently";
  }
  return module;
}

// For the oldest GPU that can run the PTX and that this ptxas still knows.
Module assemble_for_oldest(Toolkit& toolkit, const Assembly& assembly, CubinOptions cubin) {
  for (Arch arch = assembly.written_for;;) {
    try {
      return assemble_for(toolkit, assembly, arch, cubin);
    } catch (const Error& error) {
      const auto next = std::ranges::find_if(known_capabilities(), [&](const Gpu& gpu) {
        return gpu.limits->sm > arch.sm && !gpu.limits->tegra &&
               compiles_ptx(gpu.arch(), assembly.written_for);
      });
      if (!contains(error.what(), "'gpu-name'") || next == known_capabilities().end()) throw;
      arch = next->arch();
    }
  }
}

std::vector<Arch> distinct(std::vector<Arch> archs) {
  std::ranges::sort(archs);
  archs.erase(std::ranges::unique(archs).begin(), archs.end());
  return archs;
}

// An unknown `gpu` takes any PTX.
const FatbinEntry* fallback_for(const std::vector<FatbinEntry>& entries, Arch gpu) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    // A device link compiles LTO-IR anew, so the PTX beside it says little.
    if (entry.kind == CodeKind::lto_ir) return nullptr;
    if (entry.kind == CodeKind::cubin && gpu.known() && runs_machine_code(gpu, entry.arch)) return nullptr;
    if (entry.kind != CodeKind::ptx || (gpu.known() && !compiles_ptx(gpu, entry.arch))) continue;
    if (best == nullptr || preferred(entry.arch, best->arch)) best = &entry;
  }
  return best;
}

// A binary is not trusted to pass ptxas just anything, as some options name files to write or read.
Words code_options(Bytes recorded) {
  Words options;
  const Words words = split_words(recorded.substr(0, recorded.find('\0')));
  for (const std::string& word : words) {
    const std::string_view name = std::string_view(word).substr(0, word.find('='));
    const bool names_file = name == "-o" || name == "-optf" || name.ends_with("-file") || contains(word, "/");
    if (names_file) fail("its recorded ptxas option {} names a file", word);
    options.push_back(word);
  }
  return options;
}

bool may_matter(const Assembly& assembly, const Patterns& kernels) {
  if (std::ranges::count(assembly.options, "--compile-only") != 0) return true;  // It may hold a callee.
  return find_text(assembly.ptx, ".entry") != Bytes::npos && may_name_any(assembly.ptx, kernels);
}

}  // namespace

bool may_name_any(Bytes text, const Patterns& kernels) {
  // A mangled name matches only as a whole word, so one pass serves any number of them.
  constexpr size_t few = 8;
  const auto in_symbol = [](char c) { return is_word(c) && c != '$'; };
  std::unordered_set<std::string_view> symbols;
  for (const Pattern& pattern : kernels) {
    const std::string& symbol = pattern.text();
    if (kernels.size() > few && symbol.starts_with("_Z") && symbol == pattern.certain_text() &&
        !contains(symbol, "$")) {
      symbols.insert(symbol);
    } else if (find_text(text, pattern.certain_text()) != Bytes::npos) {
      return true;
    }
  }
  if (symbols.empty()) return kernels.empty();
  for (size_t at = text.find("_Z"); at != Bytes::npos; at = text.find("_Z", at)) {
    const size_t start = at;
    while (at < text.size() && in_symbol(text[at])) ++at;
    if (symbols.contains(text.substr(start, at - start))) return true;
  }
  return false;
}

bool is_ptx(Bytes start) { return after_comments(start).starts_with(".version"); }

Program load_ptx_file(Toolkit& toolkit, const std::string& path, const Unit& settings,
                      const LoadOptions& options) {
  const MappedFile file(path);
  const Assembly assembly{
      file.bytes(), target_of(file.bytes()), settings.ptxas_options(), {path, path, new_bundle()}};
  std::vector<Arch> gpus = distinct(options.gpus.empty() ? settings.named_archs() : options.gpus);
  std::erase_if(gpus, [&](Arch gpu) { return !compiles_ptx(gpu, assembly.written_for); });
  Program program;
  try {
    for (const Arch gpu : gpus)
      program.modules.push_back(assemble_for(toolkit, assembly, gpu, options.cubin));
    if (gpus.empty()) program.modules.push_back(assemble_for_oldest(toolkit, assembly, options.cubin));
  } catch (const Error& error) {
    throw Error(replaced(error.what(), "input.ptx", path));
  }
  program.unread.push_back(
      {.place = assembly.place, .kind = CodeKind::ptx, .arch = assembly.written_for, .assembled = true});
  return program;
}

void assemble_fallbacks(Toolkit& toolkit, const std::vector<FatbinEntry>& entries, const Place& place,
                        const LoadOptions& options, Program& program) {
  for (const Arch gpu : options.gpus.empty() ? std::vector{Arch()} : distinct(options.gpus)) {
    const FatbinEntry* entry = fallback_for(entries, gpu);
    if (entry == nullptr || !find_tool("ptxas")) continue;
    try {
      std::string text(Decompressor().whole(*entry));
      text.resize(std::min(text.size(), text.find('\0')));
      const Assembly assembly{text, entry->arch, code_options(entry->options), place};
      const bool matters = may_matter(assembly, options.kernels);
      if (matters) {
        program.modules.push_back(gpu.known() ? assemble_for(toolkit, assembly, gpu, options.cubin)
                                              : assemble_for_oldest(toolkit, assembly, options.cubin));
      }
      for (UnreadCode& code : program.unread) {
        code.assembled |= code.kind == CodeKind::ptx;
        code.accompanied |= !matters;
      }
    } catch (const Error& error) {
      program.findings.push_back(
          {.code = "ptx_not_assembled",
           .message =
               formatted("PTX in {} gives no estimate: {}", place.input, replaced(error.what(), "\n", " ")),
           .next_step = "Put a ptxas on PATH that knows this GPU and is as new as the build's toolkit."});
    }
  }
}

}  // namespace kernfit

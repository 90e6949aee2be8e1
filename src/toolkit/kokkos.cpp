#include "toolkit/kokkos.h"

#include <algorithm>

#include "support/files.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

bool is_option(std::string_view word) { return word.starts_with('-'); }

// The script's own options, and those that it drops because the host compiler would reject nvcc's output.
bool is_dropped(std::string_view word) {
  return word.starts_with("-Werror") || word.starts_with("--Werror") || word.starts_with("-pedantic") ||
         contains(
             " -Wpedantic -ansi -Woverloaded-virtual --replace-pragma-ident --remove-duplicate-link-files ",
             formatted(" {} ", word));
}

// What nvcc's -Werror takes, as against a file that follows the host compiler's.
bool names_warnings(std::string_view word) { return !is_option(word) && !contains(word, "."); }

Words translated(Words::const_iterator word, Words::const_iterator end, const std::string& host) {
  const std::string root = environment("CUDA_ROOT");
  Words words{root.empty() ? "nvcc" : root + "/bin/nvcc", "-forward-unknown-to-host-compiler", "-x", "cu"};
  if (std::find(word, end, "-ccbin") == end) words.insert(words.end(), {"-ccbin", host});
  std::string level;
  std::string standard;
  for (; word != end; ++word) {
    const bool has_next = word + 1 != end;
    if (*word == "--host-only") return {};
    if (has_next && (word->starts_with("-X") || *word == "--compiler-options")) {
      words.insert(words.end(), word, word + 2);
      ++word;
    } else if (has_next && (*word == "-x" || (word->ends_with("-Werror") && names_warnings(word[1])))) {
      ++word;
    } else if (word->starts_with("-O")) {
      level = *word == "-O" ? "-O2" : *word;
    } else if (word->starts_with("-std=") || word->starts_with("--std=")) {
      standard = replaced(*word, "gnu", "c");
    } else if (!is_dropped(*word)) {
      words.push_back(*word);
    }
  }
  for (const std::string& last : {level, standard}) {
    if (!last.empty()) words.push_back(last);
  }
  return words;
}

}  // namespace

Words nvcc_command_of_kokkos(const Words& words) {
  const auto options = std::ranges::find_if(words, is_option);
  const auto program = [&](std::string_view name) {
    return std::find_if(words.begin(), options,
                        [&](const std::string& word) { return fs::path(word).filename() == name; });
  };
  const std::string chosen_host = environment("NVCC_WRAPPER_DEFAULT_COMPILER");
  if (const auto script = program("nvcc_wrapper");
      script != options && program("kokkos_launch_compiler") == options)
    return translated(script + 1, words.end(), chosen_host.empty() ? "g++" : chosen_host);
  // With another compiler, a launcher that CMake's database omits sends the files with this macro to the
  // script.
  const bool redirected =
      options != words.begin() && std::ranges::count(words, "-DKOKKOS_DEPENDENCE") != 0 &&
      std::ranges::any_of(words, [](const std::string& word) { return word.starts_with("-arch=sm_"); });
  return redirected ? translated(options, words.end(), chosen_host.empty() ? options[-1] : chosen_host)
                    : Words();
}

}  // namespace kernfit

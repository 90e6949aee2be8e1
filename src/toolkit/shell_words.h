#pragma once

#include "toolkit/process.h"

namespace kernfit {

// The commands of a line, quoted as for a POSIX shell and joined by ";", "&&" or "|". Redirections are
// dropped, and nothing is expanded or run.
std::vector<Words> split_commands(std::string_view line);
// The same for a text that is one list of words.
Words split_words(std::string_view text);

}  // namespace kernfit

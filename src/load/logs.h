#pragma once

#include "load/blob.h"

namespace kernfit {

// Nothing for bytes that are no resource log. Binary data is refused by its first bytes.
std::optional<Program> load_log(const Blob& blob);

// Whether a file that starts like this is text of no other kind, and can be read as it arrives.
bool can_only_be_log(std::string_view head);
// `next_piece` gives what follows `head`, and nothing at the end.
std::optional<Program> load_arriving_log(Bytes head, const std::function<Bytes()>& next_piece,
                                         const Place& place);

// Reads standard input. A log is read as it arrives; anything else is given whole to `load_whole`.
Program load_standard_input(const std::function<Program(const Blob&)>& load_whole);

// Says that some text has no figures, and how to get them.
[[noreturn]] void fail_without_figures();

}  // namespace kernfit

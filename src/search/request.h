// An edit as a user asks for it, by names.
#pragma once

#include "search/workbench.h"

namespace kernfit {

struct Request {
  EditKind kind = EditKind::force_inline;
  std::string name;  // A pattern for functions, or a source file for a cap. Empty for every unit.
  std::string part;  // A parameter, a table or a loop's line. Empty for all that the function has.
  int value = 0;
  int blocks = 0;
};

// Takes the value of the edit's option, such as "render=256,2". Throws if it has another form.
Request parse_request(EditKind kind, std::string_view text);
int parse_registers(std::string_view text);

// An edit for each place that a request names. Throws if one names nothing, or nothing that can be edited.
// Where only some of its places cannot be, they go to `left_out`.
Edits resolve(Workbench& bench, const std::vector<Request>& requests, Words& left_out);

}  // namespace kernfit

#include "search/request.h"

#include <algorithm>
#include <utility>

#include "model/gpu.h"
#include "search/candidates.h"
#include "search/instances.h"
#include "search/source_edits.h"
#include "support/error.h"
#include "support/text.h"
#include "toolkit/includes.h"

namespace kernfit {
namespace {

constexpr int most_blocks = 32;
constexpr int most_unrolling = 1024;

int parse_number(std::string_view text, int most, std::string_view noun) {
  const int64_t number = to_integer(trimmed(text)).value_or(0);
  if (number < 1 || number > most) fail("'{}' is not a number of {} from 1 to {}", text, noun, most);
  return static_cast<int>(number);
}

// Takes a word or number off the end, after `mark`. The name of an operator can hold the mark too.
std::string take_suffix(std::string_view& text, char mark) {
  const size_t at = text.rfind(mark);
  if (at == std::string_view::npos || at + 1 == text.size()) return "";
  const std::string_view suffix = text.substr(at + 1);
  if (!std::ranges::all_of(suffix, mark == ':' ? is_digit : is_word)) return "";
  text = text.substr(0, at);
  return std::string(suffix);
}

std::string_view take_value(std::string_view& text, std::string_view form) {
  const size_t at = text.rfind('=');
  if (at == std::string_view::npos) fail("'{}' is not of the form {}", text, form);
  const std::string_view value = text.substr(at + 1);
  text = text.substr(0, at);
  return value;
}

Edit bounds_for(const Survey& survey, const Definition& kernel, const Request& request) {
  const Edit edit{request.kind, &kernel, request.value, request.blocks};
  const std::vector<Name> all = survey.instances(kernel);
  std::vector<Name> named = all;
  std::erase_if(named, [pattern = Pattern(request.name)](Name name) { return !pattern.matches(name); });
  return for_instances(edit, named, all).value_or(edit);
}

Edits parts_of(const Survey& survey, const Definition& function, const Request& request) {
  Edits parts;
  switch (request.kind) {
    case EditKind::grid_constant: parts = copied_parameters_of(survey, function); break;
    case EditKind::static_table: parts = tables_of(survey, function); break;
    case EditKind::unroll: parts = loops_of(survey, function); break;
    case EditKind::launch_bounds: return {bounds_for(survey, function, request)};
    default: return {{request.kind, &function, request.value}};
  }
  for (Edit& part : parts) part.value = request.value;
  return parts;
}

Edits source_edits(Survey& survey, const Request& request) {
  const bool kernels = request.kind >= EditKind::launch_bounds && request.kind <= EditKind::grid_constant;
  const bool any_function = request.kind > EditKind::grid_constant;
  Edits edits;
  Words subjects;
  for (const Definition* function :
       survey.find(Pattern(request.name), any_function ? std::nullopt : std::optional(kernels))) {
    for (Edit& edit : parts_of(survey, *function, request)) {
      subjects.push_back(edit.subject);
      if (request.part.empty() || edit.subject == request.part || edit.subject.ends_with(' ' + request.part))
        edits.push_back(std::move(edit));
    }
  }
  if (!edits.empty()) return edits;
  if (!subjects.empty())
    fail("{} has nothing like that at '{}'. It has {}", request.name, request.part, listed(subjects, 8));
  if (request.kind == EditKind::unroll) fail("{} has no loop in its own body", request.name);
  fail("{} has no {}", request.name,
       request.kind == EditKind::static_table ? "local table of constants that is never written to"
                                              : "structure among its parameters that could be one");
}

Edits flag_edits(const Workbench& bench, const Request& request) {
  const Edit edit{.kind = request.kind, .value = request.value};
  if (request.name.empty()) return {edit};
  Edits edits;
  Words names;
  for (size_t i = 0; i < bench.units().size(); ++i) {
    const fs::path path = bench.units()[i].unit->path();
    names.push_back(display_path(path));
    if (path.filename() == request.name || real_path(path) == real_path(request.name))
      edits.push_back(bench.for_unit(edit, i));
  }
  if (edits.empty()) fail("{} is not among the sources, which are {}", request.name, listed(names, 8));
  return edits;
}

void drop_impossible(Edits& edits, const Survey& survey, Words& left_out) {
  Words reasons;
  std::erase_if(edits, [&](const Edit& edit) {
    try {
      edit_sources({edit}, survey);
      return false;
    } catch (const Error& error) {
      reasons.emplace_back(error.what());
      return true;
    }
  });
  if (edits.empty()) throw Error(reasons.front());
  std::ranges::move(reasons, std::back_inserter(left_out));
}

}  // namespace

int parse_registers(std::string_view text) { return parse_number(text, max_thread_registers, "registers"); }

Request parse_request(EditKind kind, std::string_view text) {
  Request request{kind};
  switch (kind) {
    case EditKind::launch_bounds: {
      const std::string_view bounds = take_value(text, "KERNEL=THREADS[,BLOCKS]");
      const size_t comma = bounds.find(',');
      request.value = parse_number(bounds.substr(0, comma), max_block_threads, "threads");
      if (comma != std::string_view::npos)
        request.blocks = parse_number(bounds.substr(comma + 1), most_blocks, "blocks");
      break;
    }
    case EditKind::kernel_cap: request.value = parse_registers(take_value(text, "KERNEL=REGISTERS")); break;
    case EditKind::unroll: {
      const std::string_view times = take_value(text, "FUNCTION[:LINE]=TIMES");
      request.value = times == "full" ? 0 : parse_number(times, most_unrolling, "times");
      request.part = take_suffix(text, ':');
      break;
    }
    case EditKind::grid_constant:
    case EditKind::static_table: request.part = take_suffix(text, '='); break;
    case EditKind::unit_cap:
    case EditKind::device_function_cap:
      request.value = parse_registers(contains(text, "=") ? take_value(text, "") : std::exchange(text, ""));
      break;
    default: break;
  }
  request.name = text;
  if (text.empty() && kind < EditKind::unit_cap) fail("a function's name is missing");
  return request;
}

Edits resolve(Workbench& bench, const std::vector<Request>& requests, Words& left_out) {
  Edits all;
  for (const Request& request : requests) {
    const bool of_source = request.kind < EditKind::unit_cap;
    Edits edits = of_source ? source_edits(bench.survey(), request) : flag_edits(bench, request);
    if (of_source) drop_impossible(edits, bench.survey(), left_out);
    for (Edit& edit : edits) {
      if (std::ranges::count(all, edit) == 0) all.push_back(std::move(edit));
    }
  }
  return all;
}

}  // namespace kernfit

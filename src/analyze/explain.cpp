#include "analyze/explain.h"

#include <unordered_set>

#include "analyze/call_graph.h"
#include "analyze/loops.h"
#include "analyze/occupancy.h"
#include "analyze/stack_parts.h"
#include "model/figure_keys.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t nowhere = std::string_view::npos;

size_t find_word(std::string_view text, std::string_view word) {
  for (size_t at = text.find(word); at != nowhere; at = text.find(word, at + 1)) {
    const size_t end = at + word.size();
    if ((at == 0 || !is_word(text[at - 1])) && (end == text.size() || !is_word(text[end]))) return at;
  }
  return nowhere;
}

// Whether `text` starts with the parameters of a definition that alone can hold the text's last line.
bool defines_last_line(std::string_view text, std::string_view name) {
  const size_t open = text.find_first_of("{;");
  const size_t line_break = text.rfind('\n');
  if (!trimmed(text).starts_with('(') || (open != nowhere && text[open] == ';')) return false;
  int depth = 0;
  for (size_t at = open; at < text.size(); ++at) {
    if (text[at] == '{') ++depth;
    if (text[at] == '}' && --depth == 0)
      return (line_break == nowhere || at > line_break) && find_word(text.substr(at), name) == nowhere;
  }
  return true;
}

// Whether the definition around `place` surely has `keyword` before the function's name, on the same line.
// The source is not parsed, so anything that could hide a brace or a word gives a no.
bool spells(Name function, SourceLine place, std::string_view keyword, Evidence& evidence) {
  constexpr int longest_body = 200;
  const std::string_view name = function.bare();
  if (name.empty() || contains(function.qualified(), "lambda")) return false;
  std::string below;
  for (int up = 0; up < longest_body && place.line > 0; ++up, --place.line) {
    std::string_view line = evidence.source_text(place);
    line = line.substr(0, line.find("//"));
    if (contains(line, "/*") || contains(line, "*/") || line.ends_with('\\') ||
        (line.starts_with('#') && !line.starts_with("#pragma")) ||
        (up > 0 && line.find_first_of("\"'") != nowhere))
      return false;
    if (const size_t at = find_word(line, name); at != nowhere) {
      std::string_view head = line.substr(0, at);
      head.remove_prefix(head.find_last_of(";{}()") + 1);
      if (find_word(head, keyword) != nowhere)
        return defines_last_line(std::string(line.substr(at + name.size())) + below, name);
    }
    below.insert(0, '\n' + std::string(line));
  }
  return false;
}

bool spells(const Function& function, std::string_view keyword, Evidence& evidence) {
  const std::optional<SourceLine>& first = evidence.detail(function).first_line;
  return first && spells(function.name, *first, keyword, evidence);
}

// Empty where the input does not say.
std::string why_called(const Function& caller, const Call& call, Evidence& evidence) {
  if (call.target == nullptr) return "defined outside this input";
  const Function& callee = *call.target;
  if (call.kind == CallKind::indirect)
    return evidence.detail(callee).in_vtable ? "may be called as a virtual function"
                                             : "may be called through a pointer";
  if (callee.name.is_builtin()) return "a routine of the toolkit";
  if (callee.unbounded == Unbounded::recursion && !call_path(callee, callee).empty()) return "recursive";
  const FunctionDetail& from = evidence.detail(caller);
  const FunctionDetail& to = evidence.detail(callee);
  if (callee.module != caller.module || (!from.unit.empty() && !to.unit.empty() && from.unit != to.unit))
    return callee.binding == Binding::weak ? "" : "in another unit";
  if (spells(callee, "__noinline__", evidence)) return "__noinline__";
  return callee.module->debug == true ? "built with -G" : "";
}

std::vector<CallNode> call_tree(const Function& kernel, Evidence& evidence) {
  std::vector<CallNode> tree;
  std::vector<CallNode> pending{{kernel.name, &kernel, 0, false, "", {}, false, {}}};
  std::unordered_set<const Function*> seen;
  while (!pending.empty()) {
    CallNode& node = tree.emplace_back(std::move(pending.back()));
    pending.pop_back();
    if (node.function == nullptr) continue;
    node.repeated = !seen.insert(node.function).second;
    if (node.repeated) continue;
    node.inlined = evidence.detail(*node.function).inlined;
    for (const SourceLine& place : evidence.detail(*node.function).inlined_lines) {
      if (spells(place.inlined, place, "__noinline__", evidence))
        node.inlined_despite_noinline.push_back(place.inlined);
    }
    for (size_t i = node.function->calls.size(); i-- > 0;) {
      const Call& call = node.function->calls[i];
      pending.push_back({call.callee,
                         call.target,
                         node.depth + 1,
                         false,
                         why_called(*node.function, call, evidence),
                         {},
                         call.target != nullptr && spells(*call.target, "__forceinline__", evidence),
                         {}});
    }
  }
  return tree;
}

void add_traffic(const Function& function, const FunctionDetail& detail, std::vector<Traffic>& all) {
  if (detail.accesses.empty()) return;
  const LoopDepths depths(detail);
  std::vector<Traffic> own;
  for (const LocalAccess& access : detail.accesses) {
    const std::optional<int> depth = depths.at(access.offset);
    auto line = std::ranges::find_if(own, [&](const Traffic& other) {
      return other.kind == access.kind && other.loop_depth == depth && other.chain == access.chain;
    });
    if (line == own.end()) line = own.insert(line, {function.name, access.chain, access.kind, depth});
    line->estimated |= !detail.spills_marked && access.kind == AccessKind::spill;
    (access.is_store ? line->store_bytes : line->load_bytes) += access.bytes;
  }
  all.insert(all.end(), own.begin(), own.end());
}

std::optional<std::vector<Traffic>> traffic_of(const Function& kernel, Evidence& evidence) {
  std::vector<Traffic> traffic;
  for (const Function* function : reachable(kernel)) {
    const FunctionDetail& detail = evidence.detail(*function);
    if (!detail.decoded) return std::nullopt;
    add_traffic(*function, detail, traffic);
  }
  std::ranges::stable_sort(traffic, std::greater(), [](const Traffic& line) {
    // The library's accesses are on its slow path.
    return std::tuple(line.kind != AccessKind::library, line.loop_depth.value_or(0),
                      line.load_bytes + line.store_bytes);
  });
  return traffic;
}

std::optional<int64_t> frames_before_last(const std::vector<const Function*>& path) {
  int64_t bytes = 0;
  for (size_t i = 0; i + 1 < path.size(); ++i) {
    if (!path[i]->frame.known()) return std::nullopt;
    bytes += path[i]->frame.value;
  }
  return bytes;
}

std::vector<Recursion> recursions_of(const Function& kernel) {
  std::vector<Recursion> recursions;
  std::unordered_set<const Function*> covered;
  for (const Function* function : reachable(kernel)) {
    if (function->unbounded == Unbounded::no || covered.contains(function)) continue;
    Recursion recursion{call_path(*function, *function), {}, {}};
    if (recursion.cycle.empty()) continue;
    covered.insert(recursion.cycle.begin(), recursion.cycle.end());
    recursion.bytes_per_level = frames_before_last(recursion.cycle);
    const std::optional<int64_t> above = frames_before_last(call_path(kernel, *function));
    if (above && recursion.bytes_per_level.value_or(0) > 0)
      recursion.levels_that_fit =
          std::max<int64_t>(default_stack_limit - *above, 0) / *recursion.bytes_per_level;
    recursions.push_back(recursion);
  }
  return recursions;
}

std::optional<OccupancyStep> next_step(const Row& row) {
  if (row.gpu == nullptr || !row.occupancy || !row.function->registers.is_exact()) return std::nullopt;
  // Another block size may gain from fewer registers sooner, so each count is judged as the report does.
  Function smaller = *row.function;
  for (int64_t registers = (smaller.registers.value - 1) / register_step * register_step; registers > 0;
       registers -= register_step) {
    smaller.registers.value = registers;
    const std::optional<Occupancy> occupancy = make_row(smaller, row.gpu).occupancy;
    if (occupancy && occupancy->warps > row.occupancy->warps)
      return OccupancyStep{static_cast<int>(registers), *occupancy};
  }
  return std::nullopt;
}

void add_notes(Explanation& explanation, Evidence& evidence) {
  const Function& kernel = *explanation.row.function;
  const FunctionDetail& detail = evidence.detail(kernel);
  std::vector<std::string>& notes = explanation.notes;
  if (!kernel.doubt.empty()) notes.push_back(formatted("These figures may change: {}.", kernel.doubt));
  if (!detail.decoded) {
    notes.emplace_back(
        "Frames and local traffic are read from machine code for sm_70 or later, which this input lacks.");
  } else if (!detail.first_line) {
    notes.emplace_back(
        "This code has no line information. Build it with -lineinfo, or give its sources, to see lines and "
        "variables.");
  } else if (kernel.module->debug == true) {
    notes.emplace_back("This is a -G build. An optimised build has other figures.");
  }
  const auto unnamed = [](const StackPart& part) {
    return part.kind == PartKind::variable && !part.variable && part.candidates.empty();
  };
  if (std::ranges::any_of(explanation.stack_parts, unnamed)) {
    notes.emplace_back(
        evidence.variables(*kernel.module).empty()
            ? "An optimised binary holds no variable names. They come from sources that also build with -G."
            : "An unnamed variable matches no single declaration: it may be a temporary, or part of a "
              "structure.");
  }
  if (std::ranges::any_of(explanation.stack_parts, &StackPart::estimated))
    notes.emplace_back(
        "~ marks an estimate: this code does not mark its spills, as ptxas does from 12.6 on.");
}

}  // namespace

Explanation explain(const Row& row, Evidence& evidence) {
  const Function& kernel = *row.function;
  Explanation explanation;
  explanation.row = row;
  explanation.calls = call_tree(kernel, evidence);
  explanation.register_path = register_path(kernel);
  explanation.stack_path = stack_path(kernel);
  explanation.stack_parts = stack_parts(kernel, evidence);
  explanation.recursions = recursions_of(kernel);
  if (row.gpu != nullptr && row.gpu->is_card() && kernel.stack.known())
    explanation.reservation = stack_reservation(*row.gpu, kernel.stack.value);
  explanation.traffic = traffic_of(kernel, evidence);
  explanation.next_step = next_step(row);
  add_notes(explanation, evidence);
  return explanation;
}

bool same_figures(const Function& kernel, const Function& other) {
  return std::ranges::equal(reachable(kernel), reachable(other), [](const Function* a, const Function* b) {
    return a->name.stable() == b->name.stable() && std::ranges::all_of(figure_keys, [&](const auto& entry) {
             const auto& [key, member] = entry;
             return a->*member == b->*member;
           });
  });
}

}  // namespace kernfit

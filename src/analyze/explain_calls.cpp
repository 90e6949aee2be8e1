#include "analyze/explain_calls.h"

#include <unordered_set>

#include "analyze/find_word.h"
#include "analyze/link.h"
#include "analyze/recursions.h"

namespace kernfit {
namespace {

constexpr size_t nowhere = std::string_view::npos;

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

// Without sources to compile, only a word on the line of the function's name is seen.
Keyword keyword_of(const Function& function, Evidence& evidence) {
  const Keyword compiled = evidence.keyword(function.name);
  const std::optional<SourceLine>& first = evidence.detail(function).first_line;
  if (compiled != Keyword::unknown || !first) return compiled;
  return spells(function.name, *first, "__noinline__", evidence)      ? Keyword::noinline
         : spells(function.name, *first, "__forceinline__", evidence) ? Keyword::forceinline
                                                                      : Keyword::unknown;
}

class TreeBuilder {
 public:
  TreeBuilder(const Cycles& cycles, Evidence& evidence) : cycles_(cycles), evidence_(evidence) {}

  std::vector<CallNode> build(const Function& kernel) {
    std::vector<CallNode> tree;
    std::vector<CallNode> pending(1);
    pending[0].name = kernel.name;
    pending[0].function = &kernel;
    std::unordered_set<const Function*> seen;
    while (!pending.empty()) {
      CallNode& node = tree.emplace_back(std::move(pending.back()));
      pending.pop_back();
      if (node.function == nullptr) continue;
      node.repeated = !seen.insert(node.function).second;
      if (node.repeated) continue;
      add_inlined(node);
      for (size_t i = node.function->calls.size(); i-- > 0;)
        pending.push_back(callee_of(node, node.function->calls[i]));
    }
    return tree;
  }

 private:
  Keyword keyword(const Function& function) {
    const auto [entry, added] = keywords_.try_emplace(&function);
    if (added) entry->second = keyword_of(function, evidence_);
    return entry->second;
  }

  void add_inlined(CallNode& node) {
    const FunctionDetail& detail = evidence_.detail(*node.function);
    node.inlined = detail.inlined;
    for (const SourceLine& place : detail.inlined_lines) {
      const auto [entry, added] = not_to_inline_.try_emplace(place.inlined);
      // A macro can define the word away, and then only the source has it.
      if (added)
        entry->second = evidence_.keyword(place.inlined) == Keyword::noinline ||
                        spells(place.inlined, place, "__noinline__", evidence_);
      if (entry->second) node.inlined_despite_noinline.push_back(place.inlined);
    }
  }

  CallNode callee_of(const CallNode& caller, const Call& call) {
    CallNode node;
    node.name = call.callee;
    node.function = call.target;
    node.depth = caller.depth + 1;
    node.why_called = why_called(*caller.function, call);
    node.called_despite_forceinline = call.target != nullptr && keyword(*call.target) == Keyword::forceinline;
    return node;
  }

  // Empty where the input does not say.
  std::string why_called(const Function& caller, const Call& call) {
    if (call.target == nullptr)
      return driver_provides(call.callee) ? "provided by the driver" : "defined outside this input";
    const Function& callee = *call.target;
    const FunctionDetail& from = evidence_.detail(caller);
    const FunctionDetail& to = evidence_.detail(callee);
    if (callee.name.is_builtin()) return "a routine of the toolkit";
    if (call.kind == CallKind::indirect)
      return to.in_vtable ? "may be called as a virtual function" : "may be called through a pointer";
    if (cycles_.members.contains(&callee)) return "recursive";
    const bool units_known = !from.unit.empty() && !to.unit.empty();
    const bool apart = callee.module != caller.module || (units_known && from.unit != to.unit);
    // The caller's unit may have had its own copy of a weak function, which the link dropped.
    if (apart && callee.binding != Binding::weak) return "in another unit";
    if (keyword(callee) == Keyword::noinline) return "__noinline__";
    if (callee.module->debug == true) return "built with -G";
    return keyword(callee) == Keyword::none && units_known && !apart ? "the compiler's choice" : "";
  }

  const Cycles& cycles_;
  Evidence& evidence_;
  std::unordered_map<const Function*, Keyword> keywords_;
  std::unordered_map<Name, bool> not_to_inline_;
};

}  // namespace

void explain_calls(Explanation& explanation, Evidence& evidence) {
  const Function& kernel = *explanation.row.function;
  Cycles cycles = find_cycles(kernel);
  explanation.calls = TreeBuilder(cycles, evidence).build(kernel);
  explanation.recursions = std::move(cycles.recursions);
}

}  // namespace kernfit

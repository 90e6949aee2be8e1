#include <numeric>
#include <span>
#include <unordered_set>

#include "render/explain_view.h"
#include "support/arrows.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t longest_source_line = 90;
constexpr int deepest_indent = 12;

std::string place_text(std::string_view file, int line) {
  return formatted("{}:{}", fs::path(file).filename().string(), line);
}

// "a.cu:6 in pick, from a.cu:13"
std::string chain_text(const LineChain& chain) {
  constexpr size_t innermost_shown = 2;
  std::vector<std::string> steps;
  for (size_t i = 0; i < chain.size(); ++i) {
    const SourceLine& place = chain[i];
    if (i < innermost_shown || i + 1 == chain.size()) {
      steps.push_back(place_text(place.file, place.line) +
                      (place.inlined.empty() ? "" : " in " + place.inlined.brief(32)));
    } else if (i == innermost_shown) {
      steps.push_back(formatted("({} more)", chain.size() - innermost_shown - 1));
    }
  }
  return joined(steps, ", from ");
}

std::string name_of(const Function* function) { return function->name.brief(); }

Fact register_fact(const Explanation& one) {
  const Function& kernel = *one.row.function;
  Fact fact{"registers", {figure_cell(kernel.registers) + " a thread"}};
  if (one.register_path.size() > 1) {
    append(fact.lines[0], ", set by {}: {}", one.register_path.back()->name.brief(),
           arrows(one.register_path, name_of));
    fact.lines.emplace_back("a kernel gets the largest count of anything that it can call");
  }
  if (const auto& occupancy = one.row.occupancy) {
    fact.lines.push_back(formatted("occupancy {} {}% with blocks of {}",
                                   kernel.registers.is_exact() ? "is" : "at this count would be",
                                   occupancy->percent(), occupancy->block));
    if (const auto& step = one.next_step) {
      append(fact.lines.back(), "; {} registers ({} fewer) would give {}% with blocks of {}", step->registers,
             kernel.registers.value - step->registers, step->occupancy.percent(), step->occupancy.block);
    }
  }
  for (const RegisterPeak& peak : one.peaks) {
    fact.lines.push_back(peak.chain.empty() ? formatted("{} live in {}", peak.live, peak.function.brief())
                                            : formatted("{} live at {}", peak.live, chain_text(peak.chain)));
    if (!peak.text.empty()) fact.lines.push_back("| " + elided(peak.text, longest_source_line));
  }
  return fact;
}

Fact stack_fact(const Explanation& one, size_t most_rows) {
  const Function& kernel = *one.row.function;
  Fact fact{"stack", {figure_cell(kernel.stack) + " bytes a thread"}};
  if (one.stack_path.size() > 1) {
    append(fact.lines[0], ", the frames of {}", arrows(one.stack_path, [](const Function* function) {
             return formatted("{} ({})", name_of(function), figure_cell(function->frame));
           }));
  }
  if (kernel.unbounded != Unbounded::no) {
    fact.tone = Tone::warning;
    fact.lines.push_back(formatted("it has no upper bound: {}", to_text(kernel.unbounded)));
  }
  const size_t shown = std::min(one.recursions.size(), most_rows);
  for (const Recursion& recursion : std::span(one.recursions).first(shown)) {
    std::string& line = fact.lines.emplace_back(arrows(recursion.cycle, name_of));
    if (recursion.through_pointer) line += " (if a pointer leads there)";
    if (recursion.bytes_per_level) append(line, " takes {} bytes a level", *recursion.bytes_per_level);
    if (recursion.levels_that_fit) {
      append(line, "; the default limit of {} bytes holds at most {}", grouped(default_stack_limit),
             counted(*recursion.levels_that_fit, "level"));
    }
  }
  if (shown < one.recursions.size())
    fact.lines.push_back("and " + counted(static_cast<int64_t>(one.recursions.size() - shown), "more cycle"));
  if (one.reservation && kernel.stack.value > 0) {
    fact.lines.push_back(formatted("for every thread that fits on the GPU, that is {} of device memory",
                                   binary_size(*one.reservation)));
  }
  return fact;
}

std::string part_title(const StackPart& part) {
  if (part.variable)
    return formatted("{}, declared at {}", part.variable->name,
                     place_text(part.variable->file, part.variable->line));
  switch (part.kind) {
    case PartKind::variable:
      return part.candidates.empty() ? "an unnamed variable" : "one or more of " + listed(part.candidates);
    case PartKind::spill: return "spill slots";
    case PartKind::saved_registers: return "saved registers";
    default: return std::string(to_text(part.kind));
  }
}

// The largest `most`, in their order.
std::vector<StackPart> largest(const std::vector<StackPart>& parts, size_t most) {
  std::vector<size_t> order(parts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return parts[i].bytes; });
  order.resize(std::min(order.size(), most));
  std::ranges::sort(order);
  std::vector<StackPart> kept;
  kept.reserve(order.size());
  for (const size_t i : order) kept.push_back(parts[i]);
  return kept;
}

Facts part_facts(const std::vector<StackPart>& all, size_t most_rows) {
  const std::vector<StackPart> parts = largest(all, most_rows);
  Facts facts;
  std::vector<std::string> remedies;
  for (const StackPart& part : parts) {
    Fact& fact = facts.emplace_back();
    fact.label = formatted("{}{} bytes", part.estimated ? "~" : "", grouped(part.bytes));
    std::string& title =
        fact.lines.emplace_back(formatted("{}, in {}", part_title(part), part.function.brief()));
    if (part.function != part.holder) append(title, " (inlined into {})", part.holder.brief());
    if (part.cause.empty()) {
      append(title, ": {}", part.reason);
    } else {
      fact.lines.push_back(formatted("{}, at {}", part.reason, chain_text(part.cause)));
    }
    if (!part.cause_text.empty()) fact.lines.push_back("| " + elided(part.cause_text, longest_source_line));
    std::vector<std::string> others;
    others.reserve(part.shared_with.size());
    for (const Variable& other : part.shared_with)
      others.push_back(formatted("{} ({})", other.name, place_text(other.file, other.line)));
    if (!others.empty()) fact.lines.push_back("at other times the same bytes hold " + listed(others));
    if (part.remedy.empty() || std::ranges::count(remedies, part.remedy) != 0) continue;
    remedies.push_back(part.remedy);
    fact.lines.push_back("remedy: " + part.remedy);
  }
  if (parts.size() < all.size()) {
    int64_t rest = 0;
    for (const StackPart& part : all) rest += part.bytes;
    for (const StackPart& part : parts) rest -= part.bytes;
    facts.push_back(
        {grouped(rest) + " bytes",
         {counted(std::ssize(all) - std::ssize(parts), "more part") + "; --all shows everything"}});
  }
  return facts;
}

Table call_table(const std::vector<CallNode>& calls) {
  Table table{{{"function", Column::name},
               {"registers"},
               {"frame"},
               {"spill st/ld"},
               {"code"},
               {"notes", Column::text}},
              {},
              true};
  const Function missing;
  for (const CallNode& node : calls) {
    const Function& function = node.function == nullptr ? missing : *node.function;
    std::vector<std::string> inlined;
    std::unordered_set<std::string> seen;
    for (const Name name : node.inlined) {
      if (seen.insert(name.brief(32)).second) inlined.push_back(name.brief(32));
    }
    std::vector<std::string> notes;
    if (!node.why_called.empty()) notes.push_back(node.why_called);
    if (node.called_despite_forceinline) notes.emplace_back("a call despite __forceinline__");
    if (node.repeated) notes.emplace_back("as above");
    if (!inlined.empty()) notes.push_back("inlines " + listed(inlined));
    for (const Name name : node.inlined_despite_noinline)
      add_once(notes, name.brief(32) + " is inlined despite __noinline__");
    const std::string indent(static_cast<size_t>(2 * std::clamp(node.depth - 1, 0, deepest_indent)), ' ');
    table.rows.push_back({{indent + (node.depth == 0 ? "" : "-> ") + node.name.brief()},
                          {figure_cell(function.registers)},
                          {figure_cell(function.frame)},
                          {figure_cell(function.spill_stores) + "/" + figure_cell(function.spill_loads)},
                          {figure_cell(function.code_size)},
                          {joined(notes, "; ")}});
  }
  return table;
}

Table traffic_table(const std::vector<Traffic>& traffic) {
  Table table{{{"function", Column::name},
               {"kind", Column::text},
               {"stored"},
               {"loaded"},
               {"loop depth"},
               {"line", Column::text}},
              {},
              true};
  for (const Traffic& line : traffic) {
    table.rows.push_back({{line.function.brief()},
                          {(line.estimated ? "~" : "") + replaced(to_text(line.kind), "_", " ")},
                          {grouped(line.store_bytes)},
                          {grouped(line.load_bytes)},
                          {line.loop_depth ? std::to_string(*line.loop_depth) : "?",
                           line.loop_depth.value_or(0) > 0 ? Tone::warning : Tone::plain},
                          {line.chain.empty() ? "?" : chain_text(line.chain)}});
  }
  return table;
}

void add_rest(Document& document, size_t count, size_t most, std::string_view noun) {
  if (count > most)
    document.emplace_back(Paragraph{
        formatted("{} left out; --all shows everything.", counted(static_cast<int64_t>(count - most), noun)),
        Tone::faint});
}

void add_table(Document& document, std::string title, Table table, size_t most_rows) {
  const size_t count = table.rows.size();
  table.rows.resize(std::min(count, most_rows));
  document.emplace_back(Paragraph{std::move(title)});
  document.emplace_back(std::move(table));
  add_rest(document, count, most_rows, "row");
}

void add_kernel(Document& document, const Explanation& one, size_t most_rows) {
  const Row& row = one.row;
  document.emplace_back(Heading{formatted("{} on {}", row.function->name.brief(),
                                          row.gpu != nullptr ? row.gpu->title() : row.module().arch.name())});
  document.emplace_back(Facts{register_fact(one), stack_fact(one, most_rows)});
  if (!one.stack_parts.empty()) {
    document.emplace_back(Paragraph{"The stack holds:"});
    document.emplace_back(part_facts(one.stack_parts, most_rows));
  }
  add_table(document, "Calls:", call_table(one.calls), most_rows);
  if (one.traffic && !one.traffic->empty()) {
    add_table(document,
              "Local memory traffic, in bytes if each instruction runs once:", traffic_table(*one.traffic),
              most_rows);
  }
  for (const std::string& note : one.notes) document.emplace_back(Paragraph{note, Tone::faint});
}

}  // namespace

Document explain_document(const std::vector<Explanation>& explanations, size_t most_rows) {
  Document document;
  for (size_t i = 0; i < std::min(explanations.size(), most_rows); ++i)
    add_kernel(document, explanations[i], most_rows);
  add_rest(document, explanations.size(), most_rows, "kernel");
  return document;
}

}  // namespace kernfit

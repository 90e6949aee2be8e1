#include "analyze/explain.h"

#include "analyze/call_graph.h"
#include "analyze/explain_calls.h"
#include "analyze/loops.h"
#include "analyze/occupancy.h"
#include "analyze/stack_parts.h"
#include "model/figure_keys.h"
#include "support/format.h"

namespace kernfit {
namespace {

void add_traffic(const Function& function, const FunctionDetail& detail, std::vector<Traffic>& all) {
  if (detail.accesses.empty()) return;
  const LoopDepths depths(detail);
  std::unordered_map<LineChain, std::vector<Traffic>, ChainHash> by_line;
  std::vector<const std::vector<Traffic>*> in_order;
  for (const LocalAccess& access : detail.accesses) {
    const std::optional<int> depth = depths.at(access.offset);
    std::vector<Traffic>& own = by_line[access.chain];
    if (own.empty()) in_order.push_back(&own);
    auto line = std::ranges::find_if(
        own, [&](const Traffic& other) { return other.kind == access.kind && other.loop_depth == depth; });
    if (line == own.end()) line = own.insert(line, {function.name, access.chain, access.kind, depth});
    line->estimated |= !detail.spills_known && access.kind == AccessKind::spill;
    (access.is_store ? line->store_bytes : line->load_bytes) += access.bytes;
  }
  for (const std::vector<Traffic>* own : in_order) all.insert(all.end(), own->begin(), own->end());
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
  const auto embedded = [](const CallNode& node) {
    return node.function != nullptr && !node.function->within.empty() && !node.function->registers.known() &&
           !node.name.is_builtin();
  };
  if (std::ranges::any_of(explanation.calls, embedded))
    notes.emplace_back(
        "Without -rdc=true a callee has no register count of its own: it shares its kernel's.");
  const auto guessed_callee = [](const Call& call) {
    return call.kind == CallKind::indirect && call.target != nullptr && !call.target->within.empty();
  };
  if (!detail.first_line && std::ranges::any_of(explanation.calls, [&](const CallNode& node) {
        return node.function != nullptr && !node.repeated &&
               std::ranges::any_of(node.function->calls, guessed_callee);
      })) {
    notes.emplace_back(
        "Some of these calls may be impossible: without lines, a pointer is taken to reach functions of any "
        "type.");
  }
  const auto unnamed = [](const StackPart& part) {
    return part.kind == PartKind::variable && !part.variable && part.candidates.empty();
  };
  if (std::ranges::any_of(explanation.stack_parts, unnamed)) {
    notes.emplace_back(
        !evidence.has_variables(*kernel.module)
            ? "An optimised binary holds no variable names. They come from sources that also build with -G."
            : "An unnamed variable matches no single declaration: it may be a temporary, or part of a "
              "structure.");
  }
  const auto guessed = [](const CallNode& node) {
    return node.function != nullptr && node.function->spill_stores.certainty == Certainty::estimate;
  };
  if (detail.decoded && std::ranges::any_of(explanation.calls, guessed)) {
    notes.emplace_back(
        "Spill figures with ~ are estimates: they count every access at a fixed place in the frame, as ptxas "
        "marks its spills only from 12.6 on. Spill slots and spill traffic with ~ are what the PTX does not "
        "account for. Without -dlto, the .cu sources give all three exactly.");
  } else if (std::ranges::any_of(explanation.stack_parts, &StackPart::estimated)) {
    notes.emplace_back(
        "Spill slots and spill traffic with ~ are estimates: this code does not mark its spills, and those "
        "that its PTX suggests do not add up to the figures of ptxas.");
  }
}

}  // namespace

Explanation explain(const Row& row, Evidence& evidence) {
  const Function& kernel = *row.function;
  Explanation explanation;
  explanation.row = row;
  explain_calls(explanation, evidence);
  explanation.register_path = register_path(kernel);
  explanation.stack_path = stack_path(kernel);
  explanation.stack_parts = stack_parts(kernel, evidence);
  if (row.gpu != nullptr && row.gpu->is_card() && kernel.stack.known())
    explanation.reservation = stack_reservation(*row.gpu, kernel.stack.value);
  explanation.traffic = traffic_of(kernel, evidence);
  explanation.next_step = next_step(row);
  add_notes(explanation, evidence);
  return explanation;
}

const Function* twin_in(const Program& program, const Function& kernel) {
  const Name name =
      kernel.name.portable();  // Two units of one link may each have a private kernel of a name.
  const Function* twin = nullptr;
  for (const Module& module : program.modules) {
    if (module.arch != kernel.module->arch || module.place.input != kernel.module->place.input) continue;
    for (const Function& function : module.functions) {
      if (function.is_kernel() && !function.superseded && function.name.portable() == name &&
          (twin == nullptr || !same_figures(kernel, *twin)))
        twin = &function;
    }
  }
  return twin;
}

// Lines also narrow down what a pointer can call, which may shorten a chain of frames that ptxas left open.
bool same_figures(const Function& kernel, const Function& with_lines) {
  std::unordered_multimap<Name, const Function*> originals;
  for (const Function* function : reachable(kernel)) originals.emplace(function->name.stable(), function);
  if (kernel.stack.is_exact() && kernel.stack != with_lines.stack) return false;
  return std::ranges::all_of(reachable(with_lines), [&](const Function* twin) {
    const auto [first, last] = originals.equal_range(twin->name.stable());
    return std::any_of(first, last, [&](const auto& original) {
      return std::ranges::all_of(figure_keys, [&](const FigureKey& figure) {
        return figure.member == &Function::stack || original.second->*figure.member == twin->*figure.member;
      });
    });
  });
}

}  // namespace kernfit

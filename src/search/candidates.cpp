#include "search/candidates.h"

#include <algorithm>

#include "search/body.h"
#include "search/effects.h"
#include "search/flag_edits.h"
#include "search/source_file.h"

namespace kernfit {
namespace {

// The subject of each thing that could be edited, or nothing for one to pass over.
using Subjects = Words (*)(const Tokens&, const Declaration&);

Edits edits_within(const Survey& survey, const Definition& function, EditKind kind, Subjects subjects_of) {
  Edits edits;
  if (!function.own) return edits;
  SourceFile file(read_file(function.file));
  Words subjects;
  try {
    const Declaration declaration =
        file.definition(function, survey.macros(function, function.file, function.line));
    subjects = subjects_of(file.tokens(), declaration);
  } catch (const Error&) {
    return edits;  // The compiler made this function, so it has no text.
  }
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (!subjects[i].empty())
      edits.push_back(
          {.kind = kind, .function = &function, .index = static_cast<int>(i), .subject = subjects[i]});
  }
  return edits;
}

Edits with_callees(Workbench& bench, const Function& kernel,
                   Edits (*edits_of)(const Survey&, const Definition&)) {
  const Definition& root = bench.definition_of(kernel);
  Edits edits = edits_of(bench.survey(), root);
  for (const Definition* callee : bench.survey().callees(root)) {
    // A lambda's text is part of the function that holds it.
    if (!is_lambda(callee->name))
      std::ranges::move(edits_of(bench.survey(), *callee), std::back_inserter(edits));
  }
  return edits;
}

}  // namespace

Edits loops_of(const Survey& survey, const Definition& function) {
  return edits_within(survey, function, EditKind::unroll,
                      [](const Tokens& tokens, const Declaration& declaration) {
                        Words subjects;
                        for (const size_t loop : find_loops(tokens, declaration))
                          subjects.push_back(formatted("the loop at line {}", tokens[loop].line));
                        return subjects;
                      });
}

Edits tables_of(const Survey& survey, const Definition& function) {
  return edits_within(survey, function, EditKind::static_table,
                      [](const Tokens& tokens, const Declaration& declaration) {
                        Words subjects;
                        for (const LocalTable& table : find_tables(tokens, declaration))
                          subjects.emplace_back(tokens[table.name].text);
                        return subjects;
                      });
}

Edits copied_parameters_of(const Survey& survey, const Definition& kernel) {
  return edits_within(
      survey, kernel, EditKind::grid_constant, [](const Tokens& tokens, const Declaration& declaration) {
        Words subjects;
        for (const TokenRange parameter : tokens.list(declaration.open, true))
          subjects.push_back(may_be_copied(tokens, parameter) ? parameter_name(tokens, parameter) : "");
        return subjects;
      });
}

Edits inlining_edits(Workbench& bench, const Function& kernel, bool both_ways) {
  Edits edits;
  for (const Definition* callee : bench.survey().callees(bench.definition_of(kernel))) {
    const bool called = is_called(kernel, bench.survey().instances(*callee));
    if (called || both_ways) edits.push_back({EditKind::force_inline, callee});
    if (!called || both_ways) edits.push_back({EditKind::forbid_inline, callee});
  }
  return edits;
}

Edits unroll_edits(Workbench& bench, const Function& kernel) { return with_callees(bench, kernel, loops_of); }
Edits table_edits(Workbench& bench, const Function& kernel) { return with_callees(bench, kernel, tables_of); }

Edits grid_constant_edits(Workbench& bench, const Function& kernel) {
  return copied_parameters_of(bench.survey(), bench.definition_of(kernel));
}

Edits link_edits(const Workbench& bench) {
  Edits edits{{EditKind::lto}, {EditKind::whole_program}};
  std::erase_if(edits, [&](const Edit& edit) {
    std::vector<Unit> units;
    for (const CompiledUnit& unit : bench.units()) units.push_back(*unit.unit);
    try {
      return edit_flags({edit}, bench.units(), units).empty();
    } catch (const Error&) {
      return true;
    }
  });
  return edits;
}

}  // namespace kernfit

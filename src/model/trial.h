// What `whatif` found.
#pragma once

#include "model/diff.h"
#include "model/recipe.h"

namespace kernfit {

enum class VariantState : uint8_t {
  built,
  link_fails,  // Its program has the code before the link.
  refused,     // An edit cannot be made.
  fails,       // It does not compile, or not in time.
};

constexpr std::string_view to_text(VariantState state) {
  return std::array{"built", "link_fails", "refused", "fails"}[static_cast<size_t>(state)];
}

// How the kernels of a variant stand against the unchanged build. The greatest change comes first.
struct Impact {
  std::vector<KernelDiff> kernels;  // Those that were asked about, or else all that changed.
  std::vector<KernelDiff> others;   // Changed, though not asked about.
  int64_t unchanged = 0;            // Kernels that are in neither list.
  bool compares_code = true;        // Not where the unchanged build has only the code before its link.
};

struct Trial {
  Recipe recipe;
  VariantState state = VariantState::built;
  std::string problem;                   // Why it is not built.
  std::string objection;                 // Why it has no patch, though it is built.
  std::vector<std::string> ineffective;  // Each edit that had no effect, and why.
  std::vector<std::string> left_out;     // Each match of a pattern that cannot be edited, and why.
  std::vector<std::string> compiled;     // The units that its edits reach.
  std::vector<Row> rows;
  Impact impact;

  bool changes_a_kernel() const {
    return std::ranges::any_of(impact.kernels,
                               [](const KernelDiff& kernel) { return kernel.status != Status::unchanged; });
  }
  bool had_no_effect() const {
    return state == VariantState::built && impact.compares_code && !ineffective.empty() &&
           !changes_a_kernel();
  }
};

enum class Question : uint8_t { one_variant, inlining, register_caps };

struct WhatIf {
  Question question = Question::one_variant;
  std::vector<Trial> trials;  // The unchanged build first.
};

}  // namespace kernfit

// The parts that `whatif` and `fix` both show.
#pragma once

#include <span>

#include "model/trial.h"
#include "render/document.h"
#include "render/records.h"

namespace kernfit {

// With a line that counts the rest.
std::vector<std::string> first_few(std::vector<std::string> lines, size_t most_rows);
// Adds nothing without lines.
void add_fact(Facts& facts, std::string label, std::vector<std::string> lines, Tone tone = Tone::plain);

// "shade.cu: add -maxrregcount=64"
std::vector<std::string> flag_lines(const std::vector<FlagChange>& flags);
// Adds the flags and the notes to `facts`, and then these and the patch to the document.
void add_recipe(Document& document, Facts facts, const Recipe& recipe);
// The patch, under a heading that `patch` and `git apply` pass over.
std::string patch_file(const Recipe& recipe);
void recipe_fields(const Recipe& recipe, Record& record);

// Each figure before and after, behind a column of labels.
Table impact_table(const std::string& title);
void add_impact_row(Table& table, std::string label, const KernelDiff& kernel);
// Drops the columns that have nothing to say.
void trim_impact_table(Table& table);
// "render (H100): " for each.
std::vector<std::string> kernel_labels(std::span<const KernelDiff> kernels);
// "render (H100): registers 80 -> 64, stack 0 -> 96" for each.
std::vector<std::string> other_kernel_lines(std::span<const KernelDiff> kernels);
void impact_fields(const Impact& impact, const std::vector<Row>& rows, Record& record);

}  // namespace kernfit

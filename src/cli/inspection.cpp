#include "cli/inspection.h"

#include "analyze/explain.h"
#include "analyze/link.h"
#include "cli/io.h"
#include "load/cubin_evidence.h"

namespace kernfit {
namespace {

constexpr size_t most_kernels = 100;

}  // namespace

Inspection::Inspection(Arguments arguments, const std::vector<const Row*>& rows)
    : arguments_(std::move(arguments)),
      evidence_(std::make_unique<CubinEvidence>([this] { return with_names_.get(); })) {
  std::erase_if(arguments_.inputs, is_piped);
  arguments_.scope.kernels.clear();
  for (const Row* row : rows) {
    if (names_.size() == most_kernels) break;
    if (row->function == nullptr || std::ranges::count(names_, row->function->name) != 0) continue;
    const std::string_view name = names_.emplace_back(row->function->name).mangled();
    if (name.find_first_of("*?[") == std::string_view::npos)
      arguments_.scope.kernels.emplace_back(std::string(name));
  }
}

Inspection::~Inspection() = default;

const Program* Inspection::reread(bool has_lines) {
  const Program* compiled = with_lines_.get();
  if (compiled != nullptr || !has_lines) return compiled;
  if (!binaries_)
    link(binaries_.emplace(load_inputs(arguments_.inputs, load_options(arguments_, {.keep_image = true}))));
  return &*binaries_;
}

const Function* Inspection::with_lines(const Function& kernel) {
  const Module& home = *kernel.module;
  if (home.saved || std::ranges::count(names_, kernel.name) == 0) return nullptr;
  if (home.image && home.has_lines) return &kernel;
  const Program* program = reread(home.has_lines);
  const Function* twin = program != nullptr ? twin_in(*program, kernel) : nullptr;
  return twin != nullptr && twin->module->has_lines && same_figures(kernel, *twin) ? twin : nullptr;
}

const Explanation* Inspection::explanation(const Row& row) {
  Row twin = row;
  twin.function = with_lines(*row.function);
  if (twin.function == nullptr || !evidence_->detail(*twin.function).first_line) return nullptr;
  const auto [found, added] = explanations_.try_emplace(twin.function);
  if (added) found->second = explain(twin, *evidence_);
  return &found->second;
}

std::optional<SourcePlace> Inspection::source(const Row& row) {
  const Function* twin = with_lines(*row.function);
  const std::optional<SourceLine> first =
      twin != nullptr ? evidence_->detail(*twin).first_line : std::nullopt;
  if (!first || first->line < 1) return std::nullopt;
  return SourcePlace{display_path(first->file), first->line};
}

}  // namespace kernfit

#pragma once

#include <functional>
#include <map>

#include "model/evidence.h"

namespace kernfit {

class DetailReader;

// Answers from the modules' kept images and the source files that they name. It must outlive its answers.
class CubinEvidence : public Evidence {
 public:
  // `debug_build` gives the same sources built with -G, or null. It is called only if a name is needed.
  explicit CubinEvidence(std::function<const Program*()> debug_build, const Keywords* keywords = nullptr);
  ~CubinEvidence() override;

  const FunctionDetail& detail(const Function& function) override;
  std::span<const Variable> variables(const Module& module, Name function) override;
  bool has_variables(const Module& module) override { return !variables_of(module).empty(); }
  Keyword keyword(Name function) override {
    return keywords_ == nullptr ? Keyword::unknown : keywords_->of(function);
  }
  std::string_view source_text(const SourceLine& place) override;

  // The lines with the most live registers, highest first. Throws if nvdisasm is missing or fails.
  std::vector<RegisterPeak> register_peaks(const Function& function, size_t most);

 private:
  struct SourceFile {
    std::string text;
    std::vector<std::string_view> lines;
  };

  using VariablesByFunction = std::unordered_map<Name, std::vector<Variable>>;

  DetailReader& reader_of(const Module& module);
  const VariablesByFunction& variables_of(const Module& module);

  std::function<const Program*()> debug_build_;
  const Keywords* keywords_;
  std::map<const Module*, std::unique_ptr<DetailReader>> readers_;
  std::map<const Function*, FunctionDetail> details_;
  std::map<const Module*, VariablesByFunction> variables_;
  std::map<std::string_view, SourceFile> sources_;
};

}  // namespace kernfit

#include "load/cubin_evidence.h"

#include "read/debug_variables.h"
#include "read/detail_reader.h"
#include "read/life_ranges.h"
#include "support/text.h"
#include "toolkit/steps.h"

namespace kernfit {

CubinEvidence::CubinEvidence(std::function<const Program*()> debug_build, const Keywords* keywords)
    : debug_build_(std::move(debug_build)), keywords_(keywords) {}
CubinEvidence::~CubinEvidence() = default;

DetailReader& CubinEvidence::reader_of(const Module& module) {
  std::unique_ptr<DetailReader>& reader = readers_[&module];
  if (!reader) reader = std::make_unique<DetailReader>(module);
  return *reader;
}

const FunctionDetail& CubinEvidence::detail(const Function& function) {
  const auto [entry, added] = details_.try_emplace(&function);
  const Module& module = *function.module;
  if (added && module.image)
    entry->second =
        at_place([&] { return module.place.input; }, [&] { return reader_of(module).read(function); });
  return entry->second;
}

const CubinEvidence::VariablesByFunction& CubinEvidence::variables_of(const Module& module) {
  const auto [entry, added] = variables_.try_emplace(&module);
  VariablesByFunction& variables = entry->second;
  if (!added || !module.image) return variables;
  const auto read = [&variables](const Module& debug) {
    for (const Variable& variable : read_debug_variables(CubinFile(*debug.image))) {
      variables[variable.function].push_back(variable);
      if (variable.holder != variable.function) variables[variable.holder].push_back(variable);
    }
  };
  if (module.debug == true) {
    read(module);
  } else if (const Program* debug = debug_build_(); debug != nullptr) {
    for (const Module& twin : debug->modules) {
      if (twin.image && twin.arch == module.arch && twin.place.input == module.place.input) read(twin);
    }
  }
  return variables;
}

std::span<const Variable> CubinEvidence::variables(const Module& module, Name function) {
  const VariablesByFunction& all = variables_of(module);
  const auto found = all.find(function.stable());
  return found == all.end() ? std::span<const Variable>() : found->second;
}

std::string_view CubinEvidence::source_text(const SourceLine& place) {
  const auto [entry, added] = sources_.try_emplace(place.file);
  SourceFile& file = entry->second;
  if (added) {
    file.text = read_file_if_there(place.file).value_or("");
    file.lines = split(file.text, '\n');
  }
  const auto index = static_cast<size_t>(place.line) - 1;
  return index < file.lines.size() ? trimmed(file.lines[index]) : "";
}

std::vector<RegisterPeak> CubinEvidence::register_peaks(const Function& function, size_t most) {
  const FunctionDetail& code = detail(function);
  if (!code.decoded || !code.first_line) return {};
  const std::optional<std::string> nvdisasm = find_tool("nvdisasm");
  if (!nvdisasm) fail("nvdisasm is not on PATH or under CUDA_HOME");
  const DetailReader& reader = reader_of(*function.module);
  const ScratchFolder scratch;
  write_file(scratch.path() / "code.cubin", *function.module->image);
  const Finished listing = system_runner().run({{*nvdisasm, "-c", "-plr", "-lrm", "count", "-fun",
                                                 std::to_string(reader.symbol_of(function)), "code.cubin"},
                                                scratch.path(),
                                                {}});
  if (!listing.succeeded) fail("{}", elided(split(trimmed(listing.output), '\n').back(), 200));

  const std::map<uint64_t, int> live_at = read_life_ranges(listing.output);
  if (live_at.empty()) fail("this one gives none");
  std::vector<std::tuple<int, uint64_t, const Function*>> counts;
  for (const Function& holder : function.module->functions) {
    if (&holder != &function && holder.within != function.name) continue;
    const FunctionDetail& range = detail(holder);
    for (auto at = live_at.lower_bound(range.begin); at != live_at.end() && at->first < range.end; ++at)
      counts.emplace_back(at->second, at->first, &holder);
  }
  std::ranges::stable_sort(counts, std::greater(), [](const auto& count) { return std::get<int>(count); });
  std::vector<RegisterPeak> peaks;
  for (const auto& [live, offset, holder] : counts) {
    // A line far below the highest is no peak.
    if (peaks.size() == most || (!peaks.empty() && live * 10 < peaks.front().live * 9)) break;
    const LineChain chain = detail(*holder).first_line ? reader.chain_at(*holder, offset) : LineChain();
    const auto same = [&, name = holder->name](const RegisterPeak& peak) {
      return peak.function == name && peak.chain == chain;
    };
    if (std::ranges::none_of(peaks, same))
      peaks.push_back(
          {live, holder->name, chain, std::string(chain.empty() ? "" : source_text(chain.front()))});
  }
  return peaks;
}

}  // namespace kernfit

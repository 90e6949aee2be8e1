#include "read/log_links.h"

#include <algorithm>
#include <unordered_map>

namespace kernfit {
namespace {

using Records = std::vector<LogRecord*>;

bool could_feed(const LogContents& contents, const LogRecord& compiled, const LogRecord& link) {
  const std::string& built = contents.runs[compiled.run].configuration;
  const std::string& linked = contents.runs[link.run].configuration;
  // A link never lowers a kernel's registers.
  const bool lowered =
      link.usage.registers.known() && link.usage.registers.value < compiled.usage.registers.value;
  return !lowered && (built == linked || built.empty() || linked.empty()) &&
         (!link.arch.known() || !compiled.arch.known() || compiled.arch.sm == link.arch.sm);
}

// Removes from `unlinked`, and returns, the compilations that `link` may come from.
Records take_sources(const LogContents& contents, Records& unlinked, const LogRecord& link) {
  const auto same_stream = [&](const LogRecord* compiled) {
    return contents.runs[compiled->run].stream == contents.runs[link.run].stream &&
           could_feed(contents, *compiled, link);
  };
  const bool own_project = std::ranges::any_of(unlinked, same_stream);
  Records sources;
  std::erase_if(unlinked, [&](LogRecord* compiled) {
    if (!(own_project ? same_stream(compiled) : could_feed(contents, *compiled, link))) return false;
    sources.push_back(compiled);
    return true;
  });
  return sources;
}

void merge(LogContents& contents, const Records& sources, LogRecord& link) {
  LogRecord& first = *sources.front();
  const auto all = [&](auto same) { return std::ranges::all_of(sources, same); };
  const bool one_arch = all([&](const LogRecord* other) { return other->arch == first.arch; });
  if (one_arch && first.arch.known()) link.arch = first.arch;
  if (!one_arch || !all([&](const LogRecord* other) {
        return other->usage == first.usage && other->frame == first.frame;
      })) {
    if (link.doubt.empty())
      link.doubt =
          "the log compiles it in several ways, and does not say which was linked, so its spills are not "
          "known";
    return;
  }
  first.compiled_registers = first.usage.registers;
  first.usage = link.usage;
  if (!first.usage.registers.known() && first.compiled_registers.known())
    first.usage.registers = Figure::at_least(first.compiled_registers.value);
  first.stage = LogStage::link;
  first.arch = link.arch;
  first.stack_undetermined |= link.stack_undetermined;
  if (!link.doubt.empty() || first.frame.spill_loads.known()) first.doubt = link.doubt;
  link.name = {};
  // A template is compiled in each file that uses it, and the link keeps one copy.
  for (LogRecord* source : sources) {
    contents.runs[source->run].separate_functions = true;
    if (source != &first) source->name = {};
  }
}

}  // namespace

void merge_link_figures(LogContents& contents) {
  std::unordered_map<Name, Records> unlinked;
  for (const LogRecord& record : contents.records) {
    if (record.stage == LogStage::link && !record.name.empty()) unlinked.try_emplace(record.name);
  }
  if (unlinked.empty()) return;
  for (LogRecord& record : contents.records) {
    const auto found = unlinked.find(record.name);
    if (found == unlinked.end() || record.kind != FunctionKind::kernel) continue;
    if (record.stage == LogStage::compile) found->second.push_back(&record);
    if (record.stage != LogStage::link) continue;
    const Records sources = take_sources(contents, found->second, record);
    if (!sources.empty()) merge(contents, sources, record);
  }
}

}  // namespace kernfit

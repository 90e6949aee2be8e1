#include "read/log.h"

#include <algorithm>

#include "read/log_links.h"
#include "read/log_modules.h"
#include "support/format.h"

namespace kernfit {

LogStream& LogReader::stream_of(std::string_view prefix) {
  stream_key_ = node_;
  stream_key_ += container_of(prefix);
  return streams_.try_emplace(stream_key_, contents_).first->second;
}

void LogReader::read_line(LogLine line) {
  // At a console, MSBuild names the node only when it changes.
  if (const std::string_view node = msbuild_node(line.text); !node.empty()) node_ = node;
  const ClassifiedLine found = classify(line.text);
  if (found.kind == LineKind::other) return;
  LogStream& stream = stream_of(found.prefix);
  const LogLine body{found.body, line.whole};
  switch (found.kind) {
    case LineKind::frame: return stream.read_frame(found.body);
    case LineKind::project: return stream.start_project(found.body);
    case LineKind::info:
      if (stream.read_info(body)) return;
      [[fallthrough]];
    case LineKind::warning:
    case LineKind::error:
      if (const Name kernel = messages_.read(found); !kernel.empty()) {
        stream.expect_undetermined_stack(kernel,
                                         found.tool == LogTool::ptxas ? LogStage::compile : LogStage::link);
      }
      return;
    default: return stream.read_dump(found.kind, body);
  }
}

std::optional<Program> LogReader::finish(Place place) {
  lines_.finish();
  for (auto& [key, stream] : streams_) stream.finish();
  const int64_t orphans = contents_.orphans + std::ranges::count(contents_.records, Name(), &LogRecord::name);
  merge_link_figures(contents_);
  Program program;
  program.findings = messages_.finish(contents_);
  if (orphans > 0) {
    program.findings.push_back(
        {"unnamed_figures", Severity::note,
         formatted("{} has {} whose name is missing or cut off.", place.input, counted(orphans, "kernel")),
         "Give the whole log, with each \"Compiling entry function\" line unwrapped."});
  }
  place.bundle = new_bundle();
  program.modules = make_log_modules(contents_, place);
  if (!program.has_cuda()) return std::nullopt;
  return program;
}

}  // namespace kernfit

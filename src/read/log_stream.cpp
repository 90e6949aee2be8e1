#include "read/log_stream.h"

#include <algorithm>
#include <set>
#include <utility>

#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

// More kernels than any build has jobs: the log lacks their lines, and searching them would be slow.
constexpr size_t most_waiting = 256;
constexpr const char* cut_short = "its lines in the log are cut short";
constexpr const char* mixed_frames =
    "parallel jobs mix their lines in the log, so its frame could be another's";

void give(LogRecord& record, const LogUsage& usage) {
  record.usage = usage;
  if (usage.cut && !(usage.registers.known() && usage.shared.known())) record.doubt = cut_short;
}

// Keeps the figures that are the same whichever line is whose.
LogUsage common_usage(const std::vector<LogUsage>& lines) {
  LogUsage common = lines.front();
  for (const LogUsage& line : lines) {
    for (const auto figure : {&LogUsage::registers, &LogUsage::stack, &LogUsage::shared, &LogUsage::barriers,
                              &LogUsage::parameter_bank}) {
      if (common.*figure != line.*figure) common.*figure = {};
    }
    common.cut |= line != lines.front();
  }
  return common;
}

std::string describe_contest(const std::vector<LogUsage>& lines, bool complete) {
  std::set<int64_t> counts;
  for (const LogUsage& line : lines) counts.insert(line.registers.optional().value_or(-1));
  std::string text = "parallel jobs mix their lines in the log";
  if (!complete) return text + ", or one is missing, so its figures could be another kernel's";
  if (counts.size() < 2 || counts.contains(-1)) return text + ", so its figures could be another kernel's";
  std::vector<std::string> choices;
  choices.reserve(counts.size());
  for (const int64_t count : counts) choices.push_back(std::to_string(count));
  return formatted("{}, so it has {} registers (make -O or ninja keeps them apart)", text,
                   joined(choices, " or "));
}

}  // namespace

LogStream::LogStream(LogContents& contents)
    : contents_(contents), next_run_{.stream = static_cast<uint32_t>(contents.interleaved.size())} {
  contents.interleaved.push_back(false);
}

bool LogStream::read_info(LogLine line) {
  std::string_view& text = line.text;
  if (consume(text, "Compiling entry function")) {
    announces_kernels_ = true;
    open_kernel(compiled_, text, LogStage::compile);
  } else if (consume(text, "Function properties for ")) {
    if (text.starts_with('\'')) {
      open_kernel(linked_, text, LogStage::link);
    } else {
      read_properties(line);
    }
  } else if (text.size() > 5 && is_digit(text[5]) &&
             (text.starts_with("Used ") || text.starts_with("used "))) {
    read_usage(text.front() == 'U' ? compiled_ : linked_, parse_usage({text.substr(5), line.whole}));
  } else if (text.starts_with("Compile time")) {
    if (run_) contents_.runs[*run_].timed = true;
    // Only a function that is compiled on its own is timed.
    if (last_device_function_ != nullptr)
      contents_.runs[last_device_function_->run].separate_functions = true;
  } else if (contains(text, "bytes gmem")) {
    start_run(parse_user_constant(text));
  } else {
    return false;
  }
  return true;
}

void LogStream::start_run(Figure user_constant) {
  if (!compiled_.waiting.empty() || !linked_.waiting.empty()) contents_.interleaved[next_run_.stream] = true;
  next_run_.user_constant = user_constant;
  run_.reset();
  // The last kernel stays, since a spare line may follow the start of another job.
  for (Queue* queue : {&compiled_, &linked_}) {
    if (queue->served.size() > 1) queue->served = {queue->served.back()};
  }
  run_has_kernel_ = false;
  last_device_function_ = nullptr;
}

LogRecord& LogStream::add_record(std::string_view name, LogStage stage, Arch arch) {
  if (!run_) {
    run_ = static_cast<uint32_t>(contents_.runs.size());
    contents_.runs.push_back(next_run_);
  }
  LogRecord& record = contents_.records.emplace_back();
  record.name = Name(name);
  record.arch = arch;
  record.stage = stage;
  record.run = *run_;
  record.stack_undetermined = std::erase(undetermined_, std::pair(record.name, stage)) > 0;
  last_device_function_ = nullptr;
  return record;
}

void LogStream::open_kernel(Queue& queue, std::string_view text, LogStage stage) {
  if (queue.waiting.size() >= most_waiting) {
    // Their lines may still come, so they stay in the count of rivals.
    for (const Waiting& kernel : queue.waiting) queue.rivals.push_back(kernel.record);
    queue.waiting.clear();
  }
  if (!queue.waiting.empty() || !queue.rivals.empty()) contents_.interleaved[next_run_.stream] = true;
  const std::optional<std::string_view> name = consume_quoted(text);
  Arch arch;
  if (name && stage == LogStage::link) arch = link_target(text);
  if (name && consume(text, "for")) arch = Arch::parse(consume_quoted(text).value_or("")).value_or(Arch());
  queue.waiting.push_back({.record = &add_record(name.value_or(""), stage, arch),
                           .cut_name = std::string(name ? "" : text),
                           .described = stage == LogStage::link});
  run_has_kernel_ = true;
}

// Null where the name is that of no waiting kernel. A wrapped line may hold only the start of a name.
LogRecord* LogStream::describe_waiting(std::string_view name) {
  Waiting* first = nullptr;
  for (Waiting& kernel : compiled_.waiting) {
    const std::string_view own = kernel.record->name.mangled();
    const bool matches = own.empty() ? name.starts_with(kernel.cut_name)
                                     : own == name || (name.starts_with("_Z") && own.starts_with(name));
    if (kernel.described || !matches) continue;
    if (first != nullptr) first->same_name_twice = kernel.same_name_twice = true;
    if (first == nullptr) first = &kernel;
  }
  if (first == nullptr) return nullptr;
  first->described = true;
  // A name no longer than the cut one was wrapped too.
  if (first->record->name.empty() && name.size() > first->cut_name.size() + 1)
    first->record->name = Name(name);
  if (first->same_name_twice) first->record->doubt = mixed_frames;
  unframed_.push_back(first->same_name_twice ? nullptr : first->record);
  return first->record;
}

void LogStream::read_properties(LogLine line) {
  std::string_view name = line.text;
  if (name.ends_with("proj]")) name = name.substr(0, name.rfind(" ["));
  if (describe_waiting(name) != nullptr || !line.whole) return;
  // The line of a kernel that was among the rivals before it was described.
  const auto named = [&](const LogRecord* rival) { return rival->name.mangled() == name; };
  const auto recent =
      compiled_.rivals.end() - static_cast<ptrdiff_t>(std::min(compiled_.rivals.size(), most_waiting));
  if (std::any_of(recent, compiled_.rivals.end(), named)) {
    unframed_.push_back(nullptr);
    return;
  }
  LogRecord& record = add_record(name, LogStage::compile, {});
  record.kind = FunctionKind::device;
  if (!run_has_kernel_) contents_.runs[record.run].separate_functions = true;
  last_device_function_ = &record;
  unframed_.push_back(&record);
}

void LogStream::read_frame(std::string_view text) {
  if (unframed_.empty()) return;
  if (unframed_.size() == 1 && unframed_.front() != nullptr) {
    LogRecord& record = *unframed_.front();
    record.frame = parse_frame(text);
    if (!record.frame.spill_loads.known()) record.doubt = cut_short;
  }
  if (++frames_seen_ < unframed_.size()) return;
  for (LogRecord* record : unframed_) {
    if (record != nullptr && unframed_.size() > 1) record->doubt = mixed_frames;
  }
  unframed_.clear();
  frames_seen_ = 0;
}

void LogStream::read_usage(Queue& queue, const LogUsage& usage) {
  if (queue.waiting.empty() && queue.rivals.empty()) return read_unclaimed_usage(queue, usage);
  // A kernel's figures follow its properties line, in the toolkits that print one.
  const auto is_ready = [](const Waiting& kernel) { return kernel.described || kernel.same_name_twice; };
  const bool any_ready = !queue.rivals.empty() || std::ranges::any_of(queue.waiting, is_ready);
  const bool prints_properties =
      any_ready && !(queue.waiting.size() == 1 && queue.waiting[0].record->arch.sm < 20);
  std::erase_if(queue.waiting, [&](const Waiting& kernel) {
    if (prints_properties && !is_ready(kernel)) return false;
    queue.rivals.push_back(kernel.record);
    return true;
  });
  queue.contested.push_back(usage);
  if (queue.contested.size() == queue.rivals.size()) settle(queue);
}

void LogStream::read_unclaimed_usage(Queue& queue, const LogUsage& usage) {
  // Only kernels have this line, so a paste that starts at the properties line still names one.
  if (&queue == &compiled_ && !announces_kernels_ && last_device_function_ != nullptr) {
    last_device_function_->kind = FunctionKind::kernel;
    give(*last_device_function_, usage);
    queue.served.push_back(std::exchange(last_device_function_, nullptr));
    return;
  }
  ++contents_.orphans;
  // With a line to spare, each earlier kernel may have taken the line before its own.
  LogUsage next = usage;
  for (; !queue.served.empty(); queue.served.pop_back()) {
    LogRecord& record = *queue.served.back();
    const std::vector<LogUsage> lines = {record.usage, next};
    next = std::exchange(record.usage, common_usage(lines));
    if (record.usage.cut) record.doubt = describe_contest(lines, false);
  }
}

void LogStream::settle(Queue& queue) {
  const bool complete = queue.contested.size() == queue.rivals.size();
  if (complete && queue.rivals.size() == 1) {
    give(*queue.rivals.front(), queue.contested.front());
    queue.served.push_back(queue.rivals.front());
  } else if (!queue.rivals.empty()) {
    const LogUsage common = complete ? common_usage(queue.contested) : LogUsage{.cut = true};
    const std::string doubt =
        queue.contested.empty() ? cut_short : describe_contest(queue.contested, complete);
    for (LogRecord* record : queue.rivals) {
      record->usage = common;
      if (common.cut) record->doubt = doubt;
    }
  }
  queue.rivals.clear();
  queue.contested.clear();
  if (&queue == &compiled_ && queue.waiting.empty()) {
    unframed_.clear();
    frames_seen_ = 0;
  }
}

void LogStream::read_dump(LineKind kind, LogLine line) {
  if (kind == LineKind::dump_code || kind == LineKind::dump_ptx) {
    in_dumped_ptx_ = kind == LineKind::dump_ptx;
    announced_arch_ = {};
  } else if (kind == LineKind::dump_arch) {
    if (!in_dumped_ptx_) announced_arch_ = Arch::parse(line.text).value_or(Arch());
  } else if (kind == LineKind::dump_start) {
    dump_arch_ = std::exchange(announced_arch_, {});
    start_run({});
  } else if (kind == LineKind::dump_common) {
    next_run_.user_constant = number_after(line, "CONSTANT[3]:");
  } else if (kind == LineKind::dump_function) {
    dump_function_ = line.text;
  } else if (!dump_function_.empty()) {
    LogRecord& record = add_record(dump_function_, LogStage::dump, dump_arch_);
    dump_function_.clear();
    give(record, parse_dump_usage(line));
    record.stack_undetermined = contains(line.text, "STACK:UNKNOWN");
    // Only a kernel has a bank of parameters.
    if (!contains(line.text, "CONSTANT[0]"))
      record.kind = record.usage.cut ? FunctionKind::unknown : FunctionKind::device;
  }
}

void LogStream::start_project(std::string_view banner) {
  finish();
  start_run({});
  undetermined_.clear();
  constexpr std::string_view separator = ", Configuration: ";
  const size_t at = std::min(banner.find(separator), banner.size());
  next_run_.project = banner.substr(0, at);
  banner.remove_prefix(std::min(at + separator.size(), banner.size()));
  next_run_.configuration = banner.substr(0, banner.find(" --"));
}

void LogStream::expect_undetermined_stack(Name kernel, LogStage stage) {
  std::erase(undetermined_, std::pair(kernel, stage));
  if (undetermined_.size() >= 16 * most_waiting) undetermined_.erase(undetermined_.begin());
  undetermined_.emplace_back(kernel, stage);
}

void LogStream::finish() {
  for (Queue* queue : {&compiled_, &linked_}) {
    for (const Waiting& kernel : queue->waiting) queue->rivals.push_back(kernel.record);
    queue->waiting.clear();
    settle(*queue);
    queue->served.clear();
  }
}

}  // namespace kernfit

#include "read/log_syntax.h"

#include <algorithm>

#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t npos = std::string_view::npos;
// No real figure has more, and sums of such numbers cannot overflow.
constexpr size_t most_digits = 10;

void skip_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

bool consume_back(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

Figure consume_number(std::string_view& text) {
  int64_t value = 0;
  size_t digits = 0;
  for (; digits < text.size() && is_digit(text[digits]); ++digits) {
    if (digits == most_digits) return {};
    value = value * 10 + (text[digits] - '0');
  }
  text.remove_prefix(digits);
  return digits == 0 ? Figure() : Figure::exact(value);
}

// One "N unit" of a list with commas. Old toolkits print sizes as "a+b".
struct Term {
  Figure number;
  std::string_view unit;
};

Term consume_term(std::string_view& text) {
  skip_spaces(text);
  consume(text, "used ");
  skip_spaces(text);
  const bool negative = consume(text, "-");
  Term term{consume_number(text)};
  if (consume(text, "+")) term.number.value += consume_number(text).value;
  if (negative) term.number.value = -term.number.value;
  skip_spaces(text);
  consume(text, "bytes");
  skip_spaces(text);
  term.unit = text.substr(0, text.find(','));
  text.remove_prefix(std::min(text.size(), term.unit.size() + 1));
  return term;
}

LogTool tool_in(std::string_view prefix) {
  if (contains(prefix, "ptxas")) return LogTool::ptxas;
  return contains(prefix, "nvlink") ? LogTool::nvlink : LogTool::unnamed;
}

// Most kinds of line are known by the word before one of their colons.
ClassifiedLine classify_at_colon(std::string_view line, size_t colon) {
  std::string_view before = line.substr(0, colon);
  std::string_view after = line.substr(colon + 1);
  while (before.ends_with(' ')) before.remove_suffix(1);
  if (before.empty() || is_digit(before.back())) return {};
  const bool padded = before.size() < colon;
  skip_spaces(after);
  const auto message = [&](LineKind kind) {
    const LogTool tool = tool_in(before);
    // The JIT tools print no name, but pad the level. The front end does neither.
    const bool ours = tool != LogTool::unnamed || padded || contains(after, " space overflowed");
    return ours ? ClassifiedLine{kind, before, after, tool} : ClassifiedLine();
  };
  if (consume_back(before, "info")) return message(LineKind::info);
  if (consume_back(before, "warning")) return message(LineKind::warning);
  if (consume_back(before, "error") || consume_back(before, "Error") || consume_back(before, "fatal"))
    return message(LineKind::error);
  if (consume_back(before, "OutOfResources")) return {LineKind::error, before, after};  // Triton's exception
  if (consume_back(before, "REG")) return {LineKind::dump_usage, before, line.substr(before.size())};
  if (consume_back(before, "GLOBAL")) return {LineKind::dump_common, before, after};
  if (consume_back(before, "Resource usage")) return {LineKind::dump_start, before};
  if (consume_back(before, "Fatbin elf code")) return {LineKind::dump_code, before};
  if (consume_back(before, "Fatbin ptx code")) return {LineKind::dump_ptx, before};
  if (consume_back(before, "started: Project")) return {LineKind::project, before, after};
  return {};
}

}  // namespace

ClassifiedLine classify(std::string_view line) {
  for (size_t colon = line.find(':'); colon != npos; colon = line.find(':', colon + 1)) {
    const ClassifiedLine found = classify_at_colon(line, colon);
    if (found.kind != LineKind::other) return found;
  }
  // Searching from the rarest letter is several times faster.
  if (const size_t at = line.find("k frame"); at != npos) {
    std::string_view prefix = line.substr(0, at);
    if (!consume_back(prefix, "bytes stac")) return {};
    while (prefix.ends_with(' ')) prefix.remove_suffix(1);
    while (!prefix.empty() && is_digit(prefix.back())) prefix.remove_suffix(1);
    return {LineKind::frame, prefix, line.substr(prefix.size())};
  }
  if (const size_t at = line.ends_with(':') ? line.find("Function ") : npos; at != npos) {
    return {LineKind::dump_function, line.substr(0, at), line.substr(at + 9, line.size() - at - 10)};
  }
  if (const size_t at = line.find("= sm_"); at != npos && line.substr(0, at).ends_with("arch "))
    return {LineKind::dump_arch, line.substr(0, at), line.substr(at + 2)};
  return {};
}

std::string_view msbuild_node(std::string_view line) {
  // Only a timestamp or quoting may come first: the "2>" of an echoed shell command is no node.
  size_t digits = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (is_digit(c)) {
      ++digits;
      continue;
    }
    if (c == '>' && digits > 0) return line.substr(at - digits, digits);
    if (c != ' ' && c != ':' && c != '-' && c != '.' && c != 'T' && c != 'Z' && c != '>' && c != '[' &&
        c != ']')
      break;
    digits = 0;
  }
  return {};
}

std::string_view container_of(std::string_view prefix) {
  if (const size_t at = prefix.find('#'); at != npos && at + 1 < prefix.size() && is_digit(prefix[at + 1]))
    return prefix.substr(at, prefix.find(' ', at) - at);
  const size_t bar = prefix.find('|');
  if (bar == npos) return {};
  std::string_view service = trimmed(prefix.substr(0, bar));
  service.remove_prefix(service.rfind(' ') + 1);
  // A line number or a time before the bar names no source.
  return service.empty() || is_digit(service.front()) || service.front() == '[' ? std::string_view()
                                                                                : service;
}

Arch link_target(std::string_view text) {
  const size_t at = text.find("(target: ");
  const size_t end = text.find(')', at);
  return end == npos ? Arch() : Arch::parse(text.substr(at + 9, end - at - 9)).value_or(Arch());
}

std::optional<std::string_view> consume_quoted(std::string_view& text) {
  skip_spaces(text);
  const size_t end = consume(text, "'") ? text.find('\'') : npos;
  if (end == npos) return std::nullopt;
  const std::string_view quoted = text.substr(0, end);
  text.remove_prefix(end + 1);
  skip_spaces(text);
  return quoted;
}

Figure number_after(LogLine line, std::string_view key) {
  const size_t at = line.text.find(key);
  if (at == npos) return {};
  std::string_view rest = line.text.substr(at + key.size());
  const Figure number = consume_number(rest);
  return rest.empty() && !line.whole ? Figure() : number;
}

LogUsage parse_usage(LogLine line) {
  LogUsage usage{.cut = !line.whole || line.text.ends_with(',')};
  bool past_shared = false;
  for (std::string_view rest = line.text; !rest.empty();) {
    const auto [number, unit] = consume_term(rest);
    if (!number.known() || number.value < 0) {
      usage.cut = true;
    } else if (unit.starts_with("reg")) {
      usage.registers = number;
      usage.cut |= !unit.starts_with("registers");
    } else if (unit.starts_with("barriers")) {
      usage.barriers = number;
    } else if (unit.starts_with("cumulative stack size") || unit.starts_with("stack")) {
      usage.stack = number;
    } else if (unit.starts_with("smem")) {
      usage.shared = number;
    } else if (unit.starts_with("cmem[0]")) {
      usage.parameter_bank = number;
      past_shared = true;
    } else if (unit.starts_with("cmem[")) {
      usage.other_banks += number.value;
      past_shared = true;
    } else {
      usage.cut |= !unit.starts_with("lmem") && !unit.starts_with("textures") &&
                   !unit.starts_with("surfaces") && !unit.starts_with("samplers");
    }
  }
  // ptxas leaves the term out where it is 0.
  if (!usage.shared.known() && (past_shared || !usage.cut)) usage.shared = Figure::exact(0);
  return usage;
}

LogUsage parse_dump_usage(LogLine line) {
  const bool complete = contains(line.text, "TEXTURE");
  line.whole = complete;
  LogUsage usage{.registers = number_after(line, "REG:"),
                 .stack = number_after(line, "STACK:"),
                 .shared = number_after(line, "SHARED:"),
                 .parameter_bank = number_after(line, "CONSTANT[0]:"),
                 .cut = !complete};
  for (size_t at = 0; (at = line.text.find('[', at + 1)) != npos;) {
    if (!line.text.substr(at).starts_with("[0]"))
      usage.other_banks += number_after({line.text.substr(at), complete}, "]:").value;
  }
  return usage;
}

LogFrame parse_frame(std::string_view text) {
  LogFrame frame;
  while (!text.empty()) {
    const auto [number, unit] = consume_term(text);
    if (unit.starts_with("stack frame")) frame.size = number;
    if (unit.starts_with("spill stores")) frame.spill_stores = number;
    if (unit.starts_with("spill loads")) frame.spill_loads = number;
  }
  return frame;
}

Figure parse_user_constant(std::string_view text) {
  while (!text.empty()) {
    const auto [number, unit] = consume_term(text);
    if (unit.starts_with("cmem[3]")) return number;
  }
  return {};
}

}  // namespace kernfit

#include "render/sarif.h"

#include "render/check_view.h"
#include "render/diff_view.h"
#include "support/bytes.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

struct SarifRule {
  std::string_view id;
  std::string_view description;
};

constexpr SarifRule regressed{"regressed", "A kernel got worse than the project allows."};
constexpr SarifRule worse{"worse", "A kernel needs more than before, within what the project allows."};
constexpr SarifRule incomparable{"incomparable", "The two inputs' figures for a kernel cannot be compared."};
constexpr SarifRule launch_fails{"launch_fails", "The driver will refuse a launch."};
constexpr SarifRule over_budget{"over_budget", "A kernel is over its budget."};
constexpr SarifRule launch_unknown{"launch_unknown", "The input does not show whether a kernel passes."};

struct Result {
  SarifRule rule;
  Severity severity;
  std::string message;
  const Row* row;
  const std::optional<SourcePlace>* source;
  std::string variant;  // Tells apart the results of one kernel on one GPU.
};

// A relative reference for a file under the working folder, which services resolve in the repository.
std::string uri_of(const std::string& file) {
  const fs::path path = display_path(file);
  const std::string text = path.generic_string();
  std::string uri = path.is_absolute() ? (text.starts_with('/') ? "file://" : "file:///") : "";
  for (const char c : text) {
    if (is_word(c) || contains("/.-~", std::string_view(&c, 1))) {
      uri += c;
    } else {
      append(uri, "%{:02X}", static_cast<unsigned char>(c));
    }
  }
  return uri;
}

// In SARIF's plain text, square brackets make links and braces make placeholders.
void message_field(std::string_view key, std::string_view text, Record& record) {
  std::string plain;
  for (const char c : text) {
    if (c == '[' || c == ']') plain += '\\';
    if (c == '{' || c == '}') plain += c;
    plain += c;
  }
  record.record(key, [&](Record& message) { message.text("text", plain); });
}

void location_fields(const Result& result, Record& location) {
  const std::optional<SourcePlace>& source = *result.source;
  const Place& place = result.row->module().place;
  // GitHub drops a result that names no file, so without lines it names the input.
  location.record("physicalLocation", [&](Record& physical) {
    physical.record("artifactLocation", [&](Record& artifact) {
      const std::string& input = place.file.empty() ? place.input : place.file;
      artifact.text("uri", uri_of(source ? source->file : (input.empty() ? "-" : input)));
    });
    if (source) physical.record("region", [&](Record& region) { region.number("startLine", source->line); });
  });
  location.records("logicalLocations", 1, [&](size_t, Record& logical) {
    const Name name = result.row->function->name;
    logical.text("fullyQualifiedName", name.demangled());
    logical.text("decoratedName", name.mangled());
    logical.text("kind", "function");
  });
}

void result_fields(const Result& result, Record& record) {
  record.text("ruleId", result.rule.id);
  record.text("level", to_text(result.severity));
  message_field("message", result.message, record);
  record.records("locations", 1, [&](size_t, Record& location) { location_fields(result, location); });
  record.record("partialFingerprints", [&](Record& prints) {
    const Name name = result.row->function->name;
    const std::string identity = joined({std::string(name.stable().mangled()), std::string(name.unit()),
                                         target_name(*result.row), result.variant},
                                        "\n");
    prints.text("kernel/v1", formatted("{:016x}", hash_bytes(identity)));
  });
}

void driver_fields(const std::vector<SarifRule>& rules, std::string_view version, Record& driver) {
  driver.text("name", "kernfit");
  driver.text("version", version);
  driver.each("rules", rules, [](const SarifRule& rule, Record& fields) {
    fields.text("id", rule.id);
    message_field("shortDescription", rule.description, fields);
  });
}

struct Run {
  std::vector<SarifRule> rules;
  std::vector<Result> results;
  std::vector<Finding> findings;
  bool read_everything = true;
};

void invocation_fields(const Run& run, Record& invocation) {
  invocation.flag("executionSuccessful", run.read_everything);
  invocation.each("toolExecutionNotifications", run.findings, [](const Finding& finding, Record& fields) {
    fields.text("level", to_text(finding.severity));
    message_field("message", finding.message, fields);
  });
}

void write_run(const Run& run, std::string_view version, const Sink& sink) {
  std::string out;
  Record log(out, RecordFormat::json);
  log.text("$schema",
           "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json");
  log.text("version", "2.1.0");
  log.records("runs", 1, [&](size_t, Record& fields) {
    fields.record("tool", [&](Record& tool) {
      tool.record("driver", [&](Record& driver) { driver_fields(run.rules, version, driver); });
    });
    fields.records("invocations", 1, [&](size_t, Record& invocation) { invocation_fields(run, invocation); });
    fields.each("results", run.results, result_fields);
  });
  log.close();
  out += '\n';
  sink(out);
}

std::string subject_of(const Row& row) {
  return formatted("{} on {}", row.function->name.brief(), target_name(row));
}

}  // namespace

bool has_sarif_result(const KernelDiff& kernel) {
  return kernel.fails || kernel.status == Status::incomparable ||
         std::ranges::any_of(measures, [&](const MeasureInfo& each) {
           return each.measure != Measure::code_size && kernel.changes[each.measure].trend == Trend::worse;
         });
}

void write_sarif(const Diff& diff, std::string_view version, const Sink& sink) {
  Run run{.rules = {regressed, worse, incomparable}, .findings = diff.findings};
  for (const KernelDiff& kernel : diff.kernels) {
    if (!has_sarif_result(kernel)) continue;
    std::vector<std::string> lines = change_lines(kernel);
    if (lines.empty()) lines = {formatted("it is {}", to_text(kernel.status))};
    std::string message = formatted("{}: {}.", subject_of(kernel.row()), joined(lines, "; "));
    if (!kernel.causes.empty()) append(message, " Why: {}.", joined(kernel.causes, "; "));
    if (!kernel.doubt.empty()) append(message, " Not comparable: {}.", kernel.doubt);
    const bool doubted = kernel.status == Status::incomparable;
    run.results.push_back({doubted ? incomparable : (kernel.fails ? regressed : worse),
                           kernel.fails ? Severity::error : (doubted ? Severity::warning : Severity::note),
                           std::move(message), &kernel.row(), &kernel.source});
  }
  write_run(run, version, sink);
}

void write_sarif(const Check& check, std::string_view version, const Sink& sink) {
  Run run{.rules = {launch_fails, over_budget, launch_unknown},
          .findings = check.findings,
          .read_everything = check.errors.empty()};
  for (const std::string& error : check.errors) run.findings.push_back({"", Severity::error, error});
  for (const Verdict& verdict : check.verdicts) {
    if (verdict.outcome == Outcome::ok) continue;
    const std::string launch = verdict.has_launch ? launch_text(verdict.launch) : "";
    std::string message = formatted("{}{}{}: {}.", subject_of(verdict.row), launch.empty() ? "" : ", ",
                                    launch, verdict.headline);
    for (const Limit& limit : verdict.limits) {
      if (limit.outcome == verdict.outcome && limit.lines.front() != verdict.headline)
        append(message, " {}: {}.", limit.name, joined(limit.lines, "; "));
    }
    const bool fails = verdict.outcome == Outcome::fails;
    const SarifRule& failure = verdict.limits.front().name == "budget" ? over_budget : launch_fails;
    run.results.push_back({fails ? failure : launch_unknown, fails ? Severity::error : Severity::warning,
                           std::move(message), &verdict.row, &verdict.source, launch});
  }
  write_run(run, version, sink);
}

}  // namespace kernfit

#include "render/profile_view.h"

#include <map>
#include <set>

#include "render/check_view.h"
#include "render/report_view.h"
#include "support/format.h"

namespace kernfit {
namespace {

constexpr size_t most_shapes = 3;

void add_failures(Document& document, const Profile& profile, size_t most_rows) {
  Check check;
  for (const FailedLaunch& failure : profile.failures) {
    std::string line = launch_text(failure.verdict.launch);
    if (failure.count > 1) append(line, "; {} times", grouped(failure.count));
    std::vector<Limit>& limits = check.verdicts.emplace_back(failure.verdict).limits;
    limits.push_back({.name = "launch", .lines = {line}});
  }
  if (check.verdicts.empty()) return;
  document = check_document(check, most_rows);
}

std::string summary_of(const Profile& profile) {
  std::set<std::string> gpus;
  for (const KernelProfile& kernel : profile.kernels) {
    if (kernel.row.gpu != nullptr) gpus.insert(kernel.row.gpu->title());
  }
  const Tally& all = profile.tally;
  std::string text = counted(all.count, "launch");
  if (all.in_graphs != 0) append(text, " ({} from graphs)", grouped(all.in_graphs));
  append(text, " ran{}{}", gpus.empty() ? "" : " on ", listed({gpus.begin(), gpus.end()}));
  if (all.timed != 0) append(text, " for {}", duration_text(static_cast<double>(all.nanoseconds)));
  return text + (profile.failures.empty() ? "; none failed" : "");
}

std::vector<Cell> time_cells(const Tally& tally, const Tally& all) {
  if (tally.timed == 0) return {{"?"}, {""}, {grouped(tally.count)}, {"?"}};
  const auto time = static_cast<double>(tally.nanoseconds);
  return {{duration_text(time)},
          {formatted("{:.0f}%", 100 * time / static_cast<double>(std::max<int64_t>(all.nanoseconds, 1)))},
          {grouped(tally.count)},
          {duration_text(time / static_cast<double>(tally.timed))}};
}

void add_rows(Table& table, const KernelProfile& kernel, const Tally& all, size_t shapes) {
  const auto add = [&](const Cell& name, const Tally& tally, const ShapeProfile* shape, bool figures) {
    std::vector<Cell>& cells = table.rows.emplace_back(time_cells(tally, all));
    cells.insert(cells.begin(), name);
    const Function& function = *kernel.row.function;
    cells.push_back({figures ? figure_cell(function.registers) : ""});
    cells.push_back({figures ? figure_cell(function.stack) : ""});
    cells.push_back(figures ? spills_cell(kernel.row) : Cell());
    Figure shared = function.static_shared;
    if (shape == nullptr) return cells.resize(table.columns.size());
    shared.value += shape->launch.dynamic_shared;
    cells.push_back({figure_cell(shared)});
    cells.push_back({shape->launch.block.text()});
    cells.push_back({shape->launch.grid.value_or(Dim3()).text()});
    cells.push_back(occupancy_cell({.occupancy = shape->occupancy}));
  };
  const bool one_shape = kernel.shapes.size() == 1;
  add({kernel.row.function->name.brief()}, kernel.tally, one_shape ? kernel.shapes.data() : nullptr, true);
  if (one_shape) return;
  Tally rest;
  for (size_t i = 0; i < kernel.shapes.size(); ++i) {
    if (i < shapes)
      add({formatted("  shape {}", i + 1), Tone::faint}, kernel.shapes[i].tally, &kernel.shapes[i], false);
    if (i >= shapes) rest.add(kernel.shapes[i].tally);
  }
  if (rest.count != 0)
    add({formatted("  {} more", kernel.shapes.size() - shapes), Tone::faint}, rest, nullptr, false);
}

void tally_fields(const Tally& tally, Record& record) {
  record.number("count", tally.count);
  record.number("count_in_graphs", tally.in_graphs);
  record.number("count_timed", tally.timed);
  record.number("nanoseconds", tally.timed == 0 ? std::nullopt : std::optional(tally.nanoseconds));
}

void kernel_fields(const KernelProfile& kernel, Record& record) {
  row_fields(kernel.row, record);
  tally_fields(kernel.tally, record);
  record.each("shapes", kernel.shapes, [](const ShapeProfile& shape, Record& fields) {
    launch_fields(shape.launch, fields);
    tally_fields(shape.tally, fields);
    const std::optional<Occupancy>& occupancy = shape.occupancy;
    fields.number("blocks_per_sm", occupancy ? std::optional(occupancy->blocks_per_sm) : std::nullopt);
    fields.real("occupancy", occupancy ? std::optional(occupancy->fraction()) : std::nullopt);
  });
}

}  // namespace

std::string duration_text(double nanoseconds) {
  double value = nanoseconds;
  for (const char* unit : {"ns", "us", "ms"}) {
    if (value < 999.5) return formatted("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, unit);
    value /= 1000;
  }
  return formatted("{:.2f} s", value);
}

Document profile_document(const Profile& profile, size_t most_rows) {
  Document document;
  add_failures(document, profile, most_rows);
  if (profile.tally.count != 0) {
    document.emplace_back(Heading{summary_of(profile)});
  } else if (profile.failures.empty()) {
    document.emplace_back(Heading{"The program launched no kernel.", Tone::warning});
  }
  Table table{.columns = {{"kernel", Column::name},
                          {"time"},
                          {"share"},
                          {"launches"},
                          {"each"},
                          {"regs"},
                          {"stack"},
                          {"spills"},
                          {"shared"},
                          {"block"},
                          {"grid"},
                          {"occupancy"}}};
  // A kernel's shapes take rows too, so that the table stays within a screenful.
  size_t shown = 0;
  for (; shown < profile.kernels.size() && table.rows.size() < most_rows; ++shown)
    add_rows(table, profile.kernels[shown], profile.tally, std::max(most_shapes, most_rows / 8));
  if (shown != 0) document.emplace_back(std::move(table));
  if (shown < profile.kernels.size()) {
    document.emplace_back(
        Paragraph{formatted("{} not listed (--all lists them)",
                            counted(static_cast<int64_t>(profile.kernels.size() - shown), "cooler kernel"))});
  }
  add_findings(document, profile.findings);
  return document;
}

RecordList profile_records(const Profile& profile) {
  return {"kernels", profile.kernels.size(),
          [&](size_t i, Record& record) { kernel_fields(profile.kernels[i], record); },
          [&](Record& record) {
            record.each("failures", profile.failures, [](const FailedLaunch& failure, Record& fields) {
              verdict_fields(failure.verdict, fields);
              fields.number("count", failure.count);
            });
            tally_fields(profile.tally, record);
            record.number("exit_code", profile.ending.exit_code);
            record.each("findings", profile.findings, finding_fields);
          }};
}

void write_saved_launches(const Recording& recording, const Sink& sink) {
  using Key = std::tuple<std::string_view, std::string_view, Launch>;
  std::map<Key, int64_t> counts;
  for (const RecordedLaunch& each : recording.launches) {
    if (each.kernel.empty()) continue;
    counts[{each.kernel.mangled(), each.gpu != nullptr ? std::string_view(each.gpu->name) : "",
            each.launch}] += each.tally.count;
  }
  const std::vector<std::pair<Key, int64_t>> rows(counts.begin(), counts.end());
  const auto fill = [&](size_t i, Record& record) {
    const auto& [name, gpu, launch] = rows[i].first;
    const auto shape = [&](std::string_view key, const std::optional<Dim3>& size) {
      size ? record.numbers(key, {size->x, size->y, size->z}) : record.text(key, "");
    };
    record.text("name", name);
    record.text("demangled", Name(name).demangled());
    record.text("gpu", gpu);
    shape("block", launch.block);
    shape("grid", launch.grid);
    shape("cluster", launch.cluster);
    record.number("dynamic_shared", launch.dynamic_shared);
    record.flag("opt_in", launch.opt_in);
    record.flag("cooperative", launch.cooperative);
    record.flag("non_portable_cluster", launch.non_portable_cluster);
    record.number("count", rows[i].second);
  };
  write_json({"launches", rows.size(), fill, [](Record&) {}}, sink);
}

}  // namespace kernfit

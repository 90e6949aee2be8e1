#include "analyze/occupancy_curves.h"
#include "analyze/report.h"
#include "cli/io.h"
#include "render/kernel_page.h"
#include "render/report_view.h"

namespace kernfit {
namespace {

class ReportCommand : public Command {
  void declare(Options& options) override {
    declare_inputs(options, arguments);
    options.choice<SortKey>("--sort", "Order",
                            {{"worst", SortKey::worst},
                             {"name", SortKey::name},
                             {"registers", SortKey::registers},
                             {"stack", SortKey::stack},
                             {"spills", SortKey::spills},
                             {"shared", SortKey::shared},
                             {"occupancy", SortKey::occupancy},
                             {"code", SortKey::code}},
                            [&](SortKey key) { sort_ = key; });
    options.choice<Trouble>("--only", "Keep the rows with this; repeatable",
                            {{"spills", Trouble::spills},
                             {"stack", Trouble::stack},
                             {"unbounded", Trouble::unbounded},
                             {"limited", Trouble::limited},
                             {"not-final", Trouble::not_final}},
                            [&](Trouble trouble) { report_.only.push_back(trouble); });
    options.value("--min-registers", "N", "Keep the rows with at least this many",
                  [&](const std::string& count) { report_.min_registers = parse_count(count); });
    options.flag("--portable", "In JSON, leave out folders and file hashes: for a baseline to commit",
                 portable_);
    options.examples({"kernfit app", "kernfit report libfoo.so --gpu h100 --only spills",
                      "kernfit report app --format json --portable -o baseline.json"});
  }

  int run() override {
    const Program* program = load_program(arguments);
    if (program == nullptr) return exit_error;
    // A saved report is compared with later ones, so its order must not depend on its figures.
    report_.sort = sort_.value_or(arguments.format == Format::json ? SortKey::name : SortKey::worst);
    report_.saved = arguments.format == Format::json;
    const Report report = make_report(*program, arguments.scope, report_);
    print_result(
        arguments, report_records(report, portable_),
        [&] { return report_document(report, arguments.most_rows); },
        [&](Page& page) { report_page(page, report, arguments.most_rows, occupancy_curves()); });
    return program->errors.empty() ? exit_done : exit_error;
  }

  ReportOptions report_;
  bool portable_ = false;
  std::optional<SortKey> sort_;
};

}  // namespace

std::unique_ptr<Command> report_command() { return std::make_unique<ReportCommand>(); }

}  // namespace kernfit

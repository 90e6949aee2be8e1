#include "render/explain_page.h"

#include <limits>

#include "render/explain_view.h"
#include "render/kernel_page.h"
#include "support/format.h"
#include "support/text.h"

namespace kernfit {
namespace {

// The table under the picture has them all.
constexpr size_t most_nodes = 200;
constexpr int deepest_node = 40;

Part stack_picture(Page& page, const Explanation& one) {
  return page.custom("stack", [&](Record& record) {
    record.each("pieces", one.stack_parts, [](const StackPart& part, Record& fields) {
      fields.text("topic", to_text(part.kind));
      fields.text("name",
                  part.variable ? printable(part.variable->name) : replaced(to_text(part.kind), "_", " "));
      fields.number("bytes", part.bytes);
      fields.flag("estimated", part.estimated);
      fields.text("frame", printable(part.holder.brief()));
      fields.text("reason", printable(part.reason));
    });
  });
}

void call_fields(const Explanation& one, const CallNode& node, Record& record) {
  const Function missing;
  const Function& function = node.function == nullptr ? missing : *node.function;
  const auto on = [&](const std::vector<const Function*>& path) {
    return path.size() > 1 && !node.repeated && std::ranges::count(path, &function) != 0;
  };
  std::vector<std::string> inlined;
  for (const Name name : node.inlined) add_once(inlined, name.brief(32));
  record.text("name", printable(node.name.brief(48)));
  record.text("signature", printable(node.name.demangled()));
  record.number("depth", node.depth);
  record.text("registers", function.registers.known() ? figure_cell(function.registers) : "");
  record.text("frame", function.frame.known() ? figure_cell(function.frame) : "");
  record.flag("spills", function.spills());
  record.flag("sets_registers", on(one.register_path) && &function == one.register_path.back());
  record.flag("on_register_path", on(one.register_path));
  record.flag("on_stack_path", on(one.stack_path));
  record.flag("leaf_only", node.repeated || node.function == nullptr);
  record.text("why", printable(node.why_called));
  record.text("inlined", printable(listed(inlined)));
}

Part call_picture(Page& page, const Explanation& one) {
  std::vector<const CallNode*> drawn;
  for (const CallNode& node : one.calls) {
    if (drawn.size() < most_nodes && node.depth <= deepest_node) drawn.push_back(&node);
  }
  return page.custom("calls", [&](Record& record) {
    record.each("nodes", drawn,
                [&](const CallNode* node, Record& fields) { call_fields(one, *node, fields); });
    record.number("left_out", static_cast<int64_t>(one.calls.size() - drawn.size()));
  });
}

// What the terminal says, with the pictures put in. A paragraph that ends in a colon starts a section.
Parts kernel_parts(Page& page, KernelParts& kernels, AnnotatedSource& source, const Explanation& one) {
  std::vector<std::pair<std::string, Parts>> sections(1);
  for (const Block& block : explain_document({one}, std::numeric_limits<size_t>::max())) {
    const auto* paragraph = std::get_if<Paragraph>(&block);
    if (paragraph == nullptr || !paragraph->text.ends_with(':')) {
      sections.back().second.push_back(page.part(block));
      if (std::holds_alternative<Heading>(block)) kernels.add_figures(one.row, sections.back().second);
      continue;
    }
    auto& [title, content] =
        sections.emplace_back(paragraph->text.substr(0, paragraph->text.size() - 1), Parts());
    if (title == "The stack holds") content.push_back(stack_picture(page, one));
    if (title == "Calls") content.push_back(call_picture(page, one));
  }
  if (Parts files = source.parts(one); !files.empty())
    sections.emplace(sections.end() - static_cast<int>(sections.back().first.starts_with("Local memory")),
                     "Source", std::move(files));
  Parts parts = sections[0].second;
  for (size_t i = 1; i < sections.size(); ++i)
    parts.push_back(page.card(sections[i].first, sections[i].second));
  return parts;
}

}  // namespace

void explain_page(Page& page, const std::vector<Explanation>& explanations, size_t most_kernels,
                  CurveSource curves, SourceReader read_source) {
  KernelParts kernels(page, std::move(curves));
  AnnotatedSource source(page, std::move(read_source));
  const auto details = [&](size_t i) { return kernel_parts(page, kernels, source, explanations[i]); };
  if (explanations.size() == 1) return page.show(page.card("", details(0)));
  std::vector<Row> rows;
  for (size_t i = 0; i < std::min(explanations.size(), most_kernels); ++i)
    rows.push_back(explanations[i].row);
  show_left_out(page, explanations.size() - rows.size());
  kernels.show_table(rows, details);
}

}  // namespace kernfit

#include "search/instances.h"

#include <algorithm>
#include <unordered_set>

#include "search/body.h"
#include "support/error.h"
#include "support/text.h"

namespace kernfit {
namespace {

constexpr size_t most_arguments = 2;
constexpr size_t longest_argument = 40;

// The parts of "<a, b<c, d>>".
std::vector<std::string> angled_list(std::string_view text) {
  if (!text.starts_with('<')) return {};
  const std::string bracketed = formatted("({})", text.substr(1, text.size() - 2));
  const Tokens tokens(bracketed, false);
  std::vector<std::string> parts;
  for (const TokenRange part : tokens.list(0, true)) parts.push_back(tokens.spelling(part));
  return parts;
}

std::vector<TemplateArgument> arguments_of(Name instance) {
  const std::string_view qualified = instance.qualified();
  const auto past_name = static_cast<size_t>(instance.bare().end() - qualified.begin());
  std::vector<TemplateArgument> arguments;
  for (const std::string& text : angled_list(qualified.substr(past_name)))
    arguments.push_back({arguments.size(), replaced(text, "(anonymous namespace)::", "")});
  return arguments;
}

bool has_argument(Name instance, const TemplateArgument& argument) {
  return std::ranges::count(arguments_of(instance), argument) != 0;
}

std::string test_of(std::string_view parameter, const std::string& argument) {
  const Tokens tokens(parameter, false);
  const std::string name = parameter_name(tokens, {0, tokens.size()});
  if (tokens[0].text == name || !is_word(name.back())) fail("a template parameter has no name");
  if (is_one_of(tokens[0].text, " class typename ") && tokens[1].text == name)
    return formatted("std::is_same<{}, {}>::value", name, argument);
  if (argument == "true" || argument == "false") return (argument == "true" ? "" : "!") + name;
  return formatted("{} == {}", name, argument);
}

std::vector<TemplateArgument> telling_arguments(const std::vector<Name>& chosen,
                                                const std::vector<Name>& others) {
  std::vector<TemplateArgument> common = arguments_of(chosen.front());
  // A quote is part of the name of a lambda, which no source can spell.
  std::erase_if(common, [&](const TemplateArgument& argument) {
    return argument.text.size() > longest_argument || contains(argument.text, "'") ||
           !std::ranges::all_of(chosen, [&](Name name) { return has_argument(name, argument); });
  });
  std::vector<TemplateArgument> telling;
  for (std::vector<Name> alike = others; !alike.empty();) {
    if (common.empty() || telling.size() == most_arguments) return {};
    const TemplateArgument best = std::ranges::min(common, {}, [&](const TemplateArgument& argument) {
      return std::pair(std::ranges::count_if(alike, [&](Name name) { return has_argument(name, argument); }),
                       argument.text.size());
    });
    std::erase_if(alike, [&](Name name) { return !has_argument(name, best); });
    telling.push_back(best);
  }
  std::ranges::sort(telling, {}, &TemplateArgument::position);
  return telling;
}

}  // namespace

std::optional<Edit> for_instances(Edit bounds, const std::vector<Name>& chosen,
                                  const std::vector<Name>& all) {
  if (chosen.empty()) return std::nullopt;
  std::vector<Name> others = all;
  std::erase_if(others, [&](Name name) { return std::ranges::count(chosen, name) != 0; });
  bounds.only = telling_arguments(chosen, others);
  if (bounds.only.empty()) return std::nullopt;
  const size_t count = std::unordered_set(chosen.begin(), chosen.end()).size();
  bounds.subject =
      count == 1 ? chosen.front().brief() : formatted("{} instances of {}", count, bounds.function->label);
  return bounds;
}

std::string instance_test(const Tokens& tokens, const Declaration& declaration,
                          const std::vector<TemplateArgument>& arguments) {
  const std::vector<std::string> parameters = angled_list(tokens.spelling(declaration.template_parameters));
  const auto pack =
      std::ranges::find_if(parameters, [](const std::string& one) { return contains(one, "..."); });
  std::vector<std::string> tests;
  for (const auto& [position, text] : arguments) {
    if (position >= static_cast<size_t>(pack - parameters.begin()))
      fail("the instances differ only in a parameter pack, or a macro hides the template's parameters");
    tests.push_back(test_of(parameters[position], text));
  }
  return joined(tests, " && ");
}

}  // namespace kernfit

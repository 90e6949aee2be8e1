// Declares a command's options. It keeps CLI11, which is slow to compile, out of the commands' files.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "support/error.h"
#include "support/text.h"

namespace CLI {
class App;
}

namespace kernfit {

template <class T>
using Choices = std::vector<std::pair<std::string, T>>;

// What shell completion needs to know.
struct OptionInfo {
  std::vector<std::string> names;  // The long one last.
  std::string help;
  bool takes_value = false;
  std::vector<std::string> values;
};

class Options {
 public:
  using Take = std::function<void(const std::string&)>;

  explicit Options(CLI::App& command) : command_(command) {}

  // Takes one value each time it is given. An Error from `take` gets the option's name.
  void value(const std::string& name, const std::string& value_name, const std::string& help,
             const Take& take);
  void flag(const std::string& name, const std::string& help, const std::function<void()>& set);
  void flag(const std::string& name, const std::string& help, bool& target);
  void positional(const std::string& name, const std::string& help, std::vector<std::string>& target);
  // Values that shell completion offers for the last option.
  void suggest(std::vector<std::string> values) { declared_.back().values = std::move(values); }
  // Other help for an option or input that several commands declare.
  void describe(const std::string& name, const std::string& help);
  const std::vector<OptionInfo>& declared() const { return declared_; }
  // Ends the command's --help.
  void examples(const std::vector<std::string>& lines, const std::string& remark = "");

  template <class T, class TakeChoice>
  void choice(const std::string& name, const std::string& help, const Choices<T>& choices, TakeChoice take) {
    std::vector<std::string> names;
    names.reserve(choices.size());
    for (const auto& each : choices) names.push_back(each.first);
    value(name, "NAME", formatted("{}: {}", help, joined(names, ", ")), [=](const std::string& given) {
      const auto found = std::ranges::find(names, given);
      if (found == names.end()) fail("'{}' is not one of {}", given, joined(names, ", "));
      take(choices[static_cast<size_t>(found - names.begin())].second);
    });
    suggest(names);
  }

 private:
  void note(const std::string& name, const std::string& help, bool takes_value);

  CLI::App& command_;
  std::vector<OptionInfo> declared_;
};

unsigned parse_count(const std::string& text);

}  // namespace kernfit

#include "cli/io.h"

namespace kernfit {

// Made from src/completion/ by cmake/Embed.cmake.
extern const std::string_view bash_completion, zsh_completion, fish_completion;

namespace {

// One line for each word that can stand in place of the last, with a tab and its meaning.
std::string offers(std::vector<std::string> words) {
  // Bash splits "--format=html" into three words, and the other shells keep it whole.
  if (words.back() == "=") words.emplace_back();
  std::erase(words, "=");
  std::string typed = std::move(words.back());
  words.pop_back();
  if (std::ranges::count(words, "--") != 0) return "";
  std::string kept;
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos) {
    words.push_back(typed.substr(0, equals));
    kept = words.back() + '=';
    typed.erase(0, kept.size());
  }

  std::string lines;
  const auto offer = [&](std::string_view word, std::string_view meaning) {
    if (word.starts_with(typed)) append(lines, "{}{}\t{}\n", kept, word, meaning);
  };
  const std::vector<CommandInfo> commands = describe_commands();
  auto command = words.empty() ? commands.end() : std::ranges::find(commands, words[0], &CommandInfo::name);
  if (command == commands.end()) command = commands.begin();
  for (const OptionInfo& option : command->options) {
    if (!option.takes_value || words.empty() || std::ranges::count(option.names, words.back()) == 0) continue;
    for (const std::string& value : option.values) offer(value, "");
    return lines;
  }
  if (words.empty()) {
    for (const CommandInfo& each : commands) offer(each.name, each.question);
  }
  for (const OptionInfo& option : command->options) {
    if (option.names.back().starts_with('-')) {
      if (typed.starts_with('-')) offer(option.names.back(), option.help);
    } else {
      for (const std::string& value : option.values) offer(value, "");
    }
  }
  if (typed.starts_with('-')) offer("--help", "Show the options, with examples");
  if (typed.starts_with('-') && words.empty()) offer("--version", "Show the version");
  return lines;
}

class CompletionCommand : public Command {
  void declare(Options& options) override {
    options.choice<std::string_view>(
        "shell", "The shell", {{"bash", bash_completion}, {"zsh", zsh_completion}, {"fish", fish_completion}},
        [&](std::string_view script) { script_ = script; });
    options.examples({"eval \"$(kernfit completion bash)\"", "eval \"$(kernfit completion zsh)\"",
                      "kernfit completion fish | source"},
                     "The scripts call `kernfit completion -- WORD...`, which lists what can follow.");
  }

  int run() override {
    if (script_.empty() && arguments.program.empty()) fail("give a shell: bash, zsh or fish");
    write_standard_output(script_.empty() ? offers(arguments.program) : std::string(script_));
    return exit_done;
  }

  std::string_view script_;
};

}  // namespace

std::unique_ptr<Command> completion_command() { return std::make_unique<CompletionCommand>(); }

}  // namespace kernfit

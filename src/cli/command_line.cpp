// The only file that uses CLI11.
#include <CLI/CLI.hpp>

#include <limits>

#include "cli/commands.h"
#include "support/files.h"

namespace kernfit {
namespace {

struct KnownCommand {
  const char* name;
  const char* question;
  std::unique_ptr<Command> (*make)();
  bool starts_program = false;
};

constexpr auto commands = std::to_array<KnownCommand>({
    {"report", "What does each kernel need, and which should worry me? (the default)", report_command},
    {"check", "Will it launch on this GPU? If not, why?", check_command},
    {"explain", "Where do its registers and stack bytes come from?", explain_command},
    {"whatif", "What would this change of inlining or limits do?", whatif_command},
    {"fix", "Which changes make it launch, and what does each cost?", fix_command},
    {"diff", "What got worse between two builds?", diff_command},
    {"run", "What did my program launch, and why did that launch fail?", run_command, true},
    {"tune", "Which variant of my kernels is fastest on this GPU?", tune_command, true},
    {"gpus", "Which GPUs and limits are known?", gpus_command},
    {"completion", "Prints the script that completes these commands in a shell", completion_command, true},
});

// `kernfit INPUT...` is short for `kernfit report INPUT...`.
void supply_default_command(std::vector<std::string>& words) {
  if (words.empty())
    fail("give a binary to report on, such as `kernfit app`. `kernfit --help` lists the commands");
  std::error_code error;
  if (words.front() == "help" && !fs::exists("help", error)) {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string& first = words.front();
  std::vector<std::string> names;
  names.reserve(commands.size());
  for (const KnownCommand& command : commands) names.emplace_back(command.name);
  if (std::ranges::count(names, first) != 0 || first == "-h" || first == "--help" || first == "--version")
    return;
  if (first.size() > 2 && !fs::exists(first, error) && !near_matches(first, names).empty()) {
    fail("'{}' is neither a command nor a file.{}", first, suggestion(first, names));
  }
  words.insert(words.begin(), "report");
}

std::vector<std::string> take_program(std::vector<std::string>& words) {
  const auto dashes = std::ranges::find(words, "--");
  if (dashes == words.end()) return {};
  std::vector<std::string> program(dashes + 1, words.end());
  words.erase(dashes, words.end());
  return program;
}

}  // namespace

void Options::describe(const std::string& name, const std::string& help) {
  command_.get_option(name)->description(help);
  for (OptionInfo& option : declared_) {
    if (option.names.back() == name) option.help = help;
  }
}

void Options::note(const std::string& name, const std::string& help, bool takes_value) {
  const std::vector<std::string_view> names = split(name, ',');
  declared_.push_back({{names.begin(), names.end()}, help, takes_value, {}});
}

void Options::value(const std::string& name, const std::string& value_name, const std::string& help,
                    const Take& take) {
  const auto take_each = [=](const CLI::results_t& values) {
    for (const std::string& value : values) at_place([&] { return name; }, [&] { take(value); });
    return true;
  };
  command_.add_option(name, take_each, help)->type_name(value_name)->take_all();
  note(name, help, true);
}

void Options::flag(const std::string& name, const std::string& help, const std::function<void()>& set) {
  command_.add_flag_callback(name, set, help);
  note(name, help, false);
}

void Options::flag(const std::string& name, const std::string& help, bool& target) {
  command_.add_flag(name, target, help);
  note(name, help, false);
}

void Options::positional(const std::string& name, const std::string& help, std::vector<std::string>& target) {
  command_.add_option(name, target, help);
}

void Options::examples(const std::vector<std::string>& lines, const std::string& remark) {
  command_.footer(
      formatted("Examples:\n  {}{}{}", joined(lines, "\n  "), remark.empty() ? "" : "\n\n", remark));
}

unsigned parse_count(const std::string& text) {
  const int64_t count = to_integer(text).value_or(0);
  if (count < 1 || count > std::numeric_limits<int>::max()) fail("'{}' is not a positive number", text);
  return static_cast<unsigned>(count);
}

std::vector<CommandInfo> describe_commands() {
  std::vector<CommandInfo> described;
  for (const KnownCommand& known : commands) {
    CLI::App app;
    Options options(app);
    known.make()->declare(options);
    described.push_back({known.name, known.question, options.declared()});
  }
  return described;
}

std::unique_ptr<Command> parse_command_line(std::vector<std::string> words) {
  supply_default_command(words);
  CLI::App app("Says what CUDA kernels need, and whether they will launch. Only run and tune need a GPU.",
               "kernfit");
  app.set_version_flag("--version", "kernfit " KERNFIT_VERSION);
  app.require_subcommand(1);
  app.footer(
      "Examples:\n  kernfit app\n  kernfit check app --gpu h100 --block 1024\n  kernfit app --format html -o "
      "report.html\n\n`kernfit COMMAND --help` gives each command's options and examples.");
  std::unique_ptr<Command> command;
  for (const KnownCommand& known : commands) {
    // Only the general help needs them all, and each costs time at every start.
    if (words.front().starts_with('-')) app.add_subcommand(known.name, known.question);
    if (words.front() != known.name) continue;
    Options options(*app.add_subcommand(known.name, known.question));
    command = known.make();
    command->arguments.command = known.name;
    command->declare(options);
    if (known.starts_program) command->arguments.program = take_program(words);
  }
  try {
    std::ranges::reverse(words);
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    fail("{}. Add --help for the options", error.what());
  }
  return command;
}

}  // namespace kernfit

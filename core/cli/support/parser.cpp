#include "core/cli/support/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <iterator>

#include "core/cli/support/exit.hpp"
#include "core/cli/support/output.hpp"

namespace covey::cli {
namespace {

using Kind = Argument::Kind;

void store(const Argument& argument, const std::string& value) {
  try {
    argument.target.store(value);
  } catch (const std::invalid_argument& wanted) {
    throw CLI::ValidationError(text("{} must be {}, not {}", split(argument.names, ',').back(),
                                    wanted.what(), printable(value)));
  }
}

CLI::Option* declare(CLI::App& app, const Argument& argument) {
  if (argument.kind == Kind::flag) {
    return app.add_flag_callback(argument.names, [&argument] { store(argument, {}); });
  }
  CLI::Option* option = app.add_option(argument.names, [&argument](const CLI::results_t& values) {
    // CLI11 appends a marker of its own to the value "{}", so take only the first value.
    for (const std::string& value :
         std::span(values).first(argument.target.repeats ? values.size() : 1)) {
      store(argument, value);
    }
    return true;
  });
  option->required(argument.kind == Kind::required || argument.kind == Kind::tail);
  if (argument.target.repeats) {
    option->expected(1, -1)->allow_extra_args(argument.kind != Kind::option)->take_all();
  }
  return option;
}

void declare(CLI::App& app, const Command& command) {
  for (const auto* arguments : {&command.arguments, &command.connection}) {
    for (const Argument& argument : *arguments) {
      if (argument.kind != Kind::tail) {
        declare(app, argument);
      }
    }
  }
}

// Adjusts CLI11's formatter: a list is only as wide as its longest name, and shows no type names.
class HelpFormatter : public CLI::Formatter {
 public:
  static constexpr std::size_t kCommandColumn = 12;

  HelpFormatter() { column_width(kCommandColumn); }

  std::string make_option_name(const CLI::Option* option, bool is_positional) const override {
    const std::string names = Formatter::make_option_name(option, is_positional);
    return text("{}", fmt::join(split(names, ','), ", "));
  }
  std::string make_option_opts(const CLI::Option* option) const override {
    const std::string& value_name = option->get_option_text();
    return option->nonpositional() && !value_name.empty() ? ' ' + value_name : "";
  }
  // The only positional argument that has a text is a tail, whose text is "-- ".
  std::string make_option_usage(const CLI::Option* option) const override {
    return option->get_option_text() + Formatter::make_option_usage(option);
  }

  // Adds the arguments to `app`, and returns their list.
  std::string list(CLI::App& app, const std::string& title,
                   const std::vector<Argument>& arguments) {
    std::vector<const CLI::Option*> options;
    column_width(0);
    for (const Argument& argument : arguments) {
      const std::string& fallback = argument.target.shown_default;
      if (argument.help.empty()) {
        continue;
      }
      CLI::Option* option = declare(app, argument)->option_text(argument.value_name);
      option->description(argument.help + (fallback.empty() ? "" : " (default " + fallback + ')'));
      options.push_back(option);
      const std::string name = make_option_name(option, false) + make_option_opts(option);
      column_width(std::max(get_column_width(), text("  {}  ", name).size()));
    }
    return options.empty() ? "" : make_group(title, /*is_positional=*/false, options);
  }
};

std::string list_commands(const std::string& title, const std::vector<Command>& commands) {
  CLI::App app;
  for (const Command& command : commands) {
    app.add_subcommand(command.name, command.summary)->group(title);
  }
  return HelpFormatter().make_subcommands(&app, CLI::AppFormatMode::Normal);
}

std::string overview(std::span<const Section> sections) {
  std::string page =
      "Covey: a coordination service that ZooKeeper's clients can use unchanged.\n\n"
      "Usage: covey COMMAND [OPTIONS] [ARGUMENTS]\n";
  for (const Section& section : sections) {
    page += list_commands(section.title, section.commands);
  }
  return page +
         "\n`covey COMMAND --help` explains one command. `covey --version` prints the version.\n"
         "Name the servers with --servers or COVEY_SERVERS; the default is localhost:2181.\n";
}

// `invocation` is what the user typed to reach the command, such as "covey members add".
std::string help_for(const Command& command, const std::string& invocation) {
  CLI::App app;
  HelpFormatter formatter;
  std::string body = list_commands("Commands", command.subcommands);
  body += formatter.list(app, "Arguments", command.arguments);
  body += command.notes.empty() ? "" : text("\n{}\n", command.notes);
  body += command.examples.empty()
              ? ""
              : text("\nExamples:\n  {}\n", fmt::join(command.examples, "\n  "));
  body += formatter.list(app, "Connection", command.connection);
  // CLI11 would show the subcommand last, but it comes before the arguments.
  const std::string start = invocation + (command.subcommands.empty() ? "" : " [COMMAND]");
  return text("{}\n\n{}{}", command.summary, formatter.make_usage(&app, start), body);
}

// CLI11's fallthrough() would also pass a subcommand's surplus words up to the parent's arguments.
void pass_down_options(Command& parent) {
  for (Command& child : parent.subcommands) {
    std::ranges::copy_if(parent.arguments, std::back_inserter(child.arguments),
                         [](const Argument& one) { return one.names.starts_with('-'); });
    std::ranges::copy(parent.connection, std::back_inserter(child.connection));
  }
}

// CLI11 never sees the tail, because it would read a word such as "[1,2]" as a list.
void parse(CLI::App& app, const Command& command, std::vector<std::string> words) {
  const auto tail = std::ranges::find(command.arguments, Kind::tail, &Argument::kind);
  const bool wants_tail = tail != command.arguments.end();
  const auto mark = wants_tail ? std::ranges::find(words, "--") : words.end();
  const std::vector<std::string> rest(mark == words.end() ? mark : mark + 1, words.end());
  words.erase(mark, words.end());
  if (wants_tail && rest.empty() && std::ranges::count(words, "--help") == 0 &&
      std::ranges::count(words, "-h") == 0) {
    throw CLI::ValidationError(text("{} is required, after --", tail->names));
  }
  std::ranges::reverse(words);
  app.parse(words);
  for (const std::string& word : rest) {
    store(*tail, word);
  }
}

void run(Command command, std::vector<std::string> words) {
  CLI::App app;
  declare(app, command);
  app.require_subcommand(0, 1);
  pass_down_options(command);
  const Command* chosen = &command;
  std::string invocation = "covey " + command.name;
  for (const Command& child : command.subcommands) {
    CLI::App* subcommand = app.add_subcommand(child.name);
    subcommand->preparse_callback([&](std::size_t /*remaining*/) {
      chosen = &child;
      invocation += ' ' + child.name;
    });
    declare(*subcommand, child);
  }
  try {
    parse(app, command, std::move(words));
  } catch (const CLI::CallForHelp&) {
    print(help_for(*chosen, invocation));
    return;
  } catch (const CLI::ParseError& error) {
    throw Failure(ExitCode::usage, text("{}\nSee `{} --help`.", error.what(), invocation));
  }
  chosen->run();
}

}  // namespace

void dispatch(std::span<const Section> sections, std::vector<std::string> words) {
  if (words.empty()) {
    print_note(trimmed(overview(sections)));
    throw Failure(ExitCode::usage);
  }
  if (words[0] == "help" || words[0] == "--help" || words[0] == "-h") {
    if (words.size() == 1) {
      print(overview(sections));
      return;
    }
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  // The first word is not left to CLI11, because inside a subcommand it gives "++" and "--" a
  // meaning of their own, and both are valid data for a znode.
  for (const Section& section : sections) {
    const auto found = std::ranges::find(section.commands, words[0], &Command::name);
    if (found != section.commands.end()) {
      run(*found, {words.begin() + 1, words.end()});
      return;
    }
  }
  throw Failure(ExitCode::usage,
                text("there is no command {}{}\nSee `covey --help`.", printable(words[0]),
                     words[0].starts_with('-') ? "; options go after the command" : ""));
}

}  // namespace covey::cli

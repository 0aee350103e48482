#include "core/cli/support/parser.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "core/cli/support/exit.hpp"
#include "core/cli/support/help.hpp"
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

void declare(CLI::App& app, const Argument& argument) {
  if (argument.kind == Kind::flag) {
    app.add_flag_callback(argument.names, [&argument] { store(argument, {}); });
    return;
  }
  CLI::Option* option = app.add_option(argument.names, [&argument](const CLI::results_t& values) {
    // CLI11 puts a marker of its own after a lone "{}".
    for (const std::string& value :
         std::span(values).first(argument.target.repeats ? values.size() : 1)) {
      store(argument, value);
    }
    return true;
  });
  option->required(argument.kind == Kind::required);
  if (argument.target.repeats) {
    option->expected(1, -1)->allow_extra_args(argument.kind != Kind::option)->take_all();
  }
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
  for (const Command& child : command.subcommands) {
    declare(*app.add_subcommand(child.name), child);
  }

  const auto chosen = [&]() -> const Command& {
    const auto child = std::ranges::find_if(
        command.subcommands, [&](const Command& one) { return app.got_subcommand(one.name); });
    return child == command.subcommands.end() ? command : *child;
  };
  const auto invocation = [&] {
    return text("covey {}{}", command.name, &chosen() == &command ? "" : ' ' + chosen().name);
  };
  try {
    parse(app, command, std::move(words));
    if (!chosen().run) {
      throw CLI::RequiredError("A command");
    }
  } catch (const CLI::CallForHelp&) {
    print(help_for(chosen(), invocation()));
    return;
  } catch (const CLI::ParseError& error) {
    throw Failure(ExitCode::usage, text("{}\nSee `{} --help`.", error.what(), invocation()));
  }
  chosen().run();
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
